import type { Keyring, Sealed, SecretBinding } from "@weave-outbox/runtime";
import { platformTenantId } from "@weave-outbox/store";

/** Encrypts values for one purpose and one issuer, so that no other provider is ever sent them. */
export class Sealer<Value> {
  readonly #keyring: Keyring;
  readonly #binding: SecretBinding;

  constructor(keyring: Keyring, purpose: string, issuer: string) {
    this.#keyring = keyring;
    const bound = `${purpose} at ${issuer}`;
    this.#binding = { tenantId: platformTenantId, environmentId: "", subscriptionId: "", purpose: bound };
  }

  seal(value: Value): Sealed {
    return this.#keyring.seal(JSON.stringify(value), this.#binding);
  }

  /** Undefined if it was altered, or its master key is gone. The person then signs in again. */
  open(sealed: Sealed): Value | undefined {
    try {
      return JSON.parse(this.#keyring.open(sealed, this.#binding));
    } catch {
      return undefined;
    }
  }
}
