import {
  type NewSecret,
  type Revision,
  type StoredSecret,
  type SubscriptionKey,
  subscriptionOf,
} from "@weave-outbox/store";
import type { Call } from "../call.ts";

export type Purpose = StoredSecret["purpose"];

export interface OpenSecret {
  id: string;
  value: string;
  storedAt: Date;
  retiresAt: Date | null;
}

/** A subscription's secrets in force, oldest first. One that does not exist yet has none. */
export function openSecrets(
  { services }: Call,
  revision: Revision | undefined,
  purpose: Purpose,
): OpenSecret[] {
  if (!revision) return [];
  return revision.secrets
    .filter((secret) => secret.purpose === purpose)
    .map((secret) => ({
      id: secret.id,
      value: services.keyring.open(secret, { ...subscriptionOf(revision), purpose }),
      storedAt: new Date(secret.storedAt),
      retiresAt: secret.retiresAt === null ? null : new Date(secret.retiresAt),
    }));
}

/** The one that is not on its way out. It can be missing after a master key was lost. */
export function newestSecret(secrets: OpenSecret[]): OpenSecret | undefined {
  return secrets.findLast(({ retiresAt }) => retiresAt === null);
}

export function heldHeaders(call: Call, revision: Revision | undefined): Record<string, string> {
  return JSON.parse(newestSecret(openSecrets(call, revision, "headers"))?.value ?? "{}");
}

export function sealSecret(
  { services }: Call,
  key: SubscriptionKey,
  purpose: Purpose,
  value: string,
): NewSecret {
  const binding = { ...key, purpose };
  return { ...binding, ...services.keyring.seal(value, binding) };
}
