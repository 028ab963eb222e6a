import type { LeaseEnd } from "@weave-outbox/core";
import { isSignedAsStandard, type Signer, wireFormats, withOwnHeaders } from "@weave-outbox/core/wire";
import {
  findSecretGrant,
  type GrantedSecret,
  type Keyring,
  type Logger,
  type ResolvedSecret,
  readEnvSecret,
  readFileSecret,
  type Settings,
  UnusableSecretError,
} from "@weave-outbox/runtime";
import type { ClaimedRevision, SealedSecret } from "@weave-outbox/store";
import { LRUCache } from "lru-cache";
import { Authenticator } from "../authentication/authenticator.ts";
import type { Send } from "../transport/request.ts";
import { CredentialSlots, type SlotResult } from "./credential-slots.ts";

export interface Credentials {
  kind: "ready";
  /** Returns all of a request's headers, the subscription's own included. */
  sign: Signer;
  /** Present if the receiver asks for more than a signature, or has its own certificate authority. */
  authenticate?: (send: Send) => Send;
  version: string | null;
}

export type Resolution = Credentials | LeaseEnd;

const noSlot: LeaseEnd = { kind: "unsent", delayMs: 1_000 };

/** Turns revisions into what signs and authenticates. A rotation applies from the next batch. */
export class CredentialResolver {
  readonly slots: CredentialSlots;
  readonly #settings: Settings;
  readonly #keyring: Keyring;
  readonly #logger: Logger;
  readonly #authenticator = new Authenticator();
  // Loading an Ed25519 key costs ten signatures. Each entry's size is that of its ciphertexts.
  readonly #opened = new LRUCache<string, Credentials>({ max: 10_000, maxSize: 8 * 2 ** 20 });

  constructor(settings: Settings, keyring: Keyring, logger: Logger) {
    this.slots = new CredentialSlots(settings.dispatch.credentialMs);
    this.#settings = settings;
    this.#keyring = keyring;
    this.#logger = logger;
  }

  /** Resolves each revision and each handle once. Only a provider that can block answers with a promise. */
  forOneBatch(): (revision: ClaimedRevision) => Resolution | Promise<Resolution> {
    const byRevision = new Map<ClaimedRevision, Resolution | Promise<Resolution>>();
    const reads = new Map<GrantedSecret, Promise<SlotResult<ResolvedSecret>>>();
    return (revision) => {
      let resolution = byRevision.get(revision);
      if (!resolution) {
        try {
          resolution = this.#resolve(revision, reads);
        } catch (error) {
          resolution = this.#unusable(revision, error);
        }
        byRevision.set(revision, resolution);
      }
      return resolution;
    };
  }

  #resolve(
    revision: ClaimedRevision,
    reads: Map<GrantedSecret, Promise<SlotResult<ResolvedSecret>>>,
  ): Resolution | Promise<Resolution> {
    if (revision.kind === "url") return this.#stored(revision);

    const scope = { ...revision.authority.scope, name: revision.scopeName ?? "" };
    const grant = findSecretGrant(this.#settings.secretGrants, scope, revision.handle ?? "");
    if (!grant)
      throw new UnusableSecretError(`WEAVE_SECRET_GRANTS does not grant ${revision.handle} to ${scope.name}`);
    if (grant.provider === "env") return fromHandle(revision, readEnvSecret(process.env, grant.locator));

    const root = this.#settings.secretRoot;
    if (!root) throw new UnusableSecretError("WEAVE_SECRET_ROOT is not set");
    const read = reads.get(grant) ?? this.slots.resolve(grant, () => readFileSecret(root, grant.locator));
    reads.set(grant, read);
    return read
      .then((result) => {
        if (result.kind === "timed-out")
          throw new UnusableSecretError(`${grant.locator} was not read in time`);
        return result.kind === "no-slot" ? noSlot : fromHandle(revision, result.value);
      })
      .catch((error) => this.#unusable(revision, error));
  }

  #stored(revision: ClaimedRevision): Credentials {
    const { id, storedSecrets } = revision;
    const key = storedSecrets.reduce((ids, secret) => ids + secret.id, id);
    let credentials = this.#opened.get(key);
    if (!credentials) {
      credentials = this.#openStored(revision);
      const size = storedSecrets.reduce((sum, { ciphertext }) => sum + ciphertext.length, 0);
      this.#opened.set(key, credentials, { size });
    }
    return credentials;
  }

  #openStored(revision: ClaimedRevision): Credentials {
    const stored = revision.storedSecrets;
    const { scope, subscriptionId } = revision.authority;
    const open = (secret: SealedSecret): string =>
      this.#keyring.open(secret, { ...scope, subscriptionId, purpose: secret.purpose });
    const signing = stored.filter(({ purpose }) => purpose === "signing");
    const headers = stored.findLast(({ purpose }) => purpose === "headers");
    if (signing.length === 0) throw new UnusableSecretError("it has no signing secret; rotate to make one");
    const sign = wireFormats[revision.format].signer(signing.map(open), revision);
    return {
      kind: "ready",
      sign: withOwnHeaders(sign, headers && JSON.parse(open(headers))),
      authenticate: revision.hasAuth || revision.hasTls ? this.#authenticate(revision, open) : undefined,
      // A format with room for one signature keeps the old key until the overlap ends.
      version: signing.at(isSignedAsStandard(revision.format) ? -1 : 0)?.id ?? null,
    };
  }

  #authenticate(revision: ClaimedRevision, open: (secret: SealedSecret) => string): (send: Send) => Send {
    const required = (purpose: "auth" | "tls"): SealedSecret => {
      const secret = revision.storedSecrets.findLast((stored) => stored.purpose === purpose);
      if (secret) return secret;
      throw new UnusableSecretError(`its ${purpose} was lost with a master key; save it again`);
    };
    const auth = revision.hasAuth ? required("auth") : undefined;
    const tls = revision.hasTls ? required("tls") : undefined;
    const credentials = {
      id: `${auth?.id}/${tls?.id}`,
      auth: auth && JSON.parse(open(auth)),
      tls: tls && JSON.parse(open(tls)),
    };
    const onNoToken = (cause: string): void =>
      this.#logger.warn({ subscription_id: revision.id, cause }, "a subscription got no access token");
    return (send) => this.#authenticator.sendAs(credentials, send, onNoToken);
  }

  #unusable(revision: ClaimedRevision, error: unknown): LeaseEnd {
    const cause =
      error instanceof Error && !(error instanceof SyntaxError) ? error.message : "it is malformed";
    this.#logger.error({ subscription_id: revision.id, cause }, "a subscription's secret cannot be used");
    return { kind: "failed", reason: "credential" };
  }
}

function fromHandle(revision: ClaimedRevision, { value, version }: ResolvedSecret): Credentials {
  return {
    kind: "ready",
    sign: withOwnHeaders(wireFormats[revision.format].signer([value], revision)),
    version,
  };
}
