import type { LeaseEnd } from "@weave-outbox/core";
import { type Signer, wireFormats } from "@weave-outbox/core/wire";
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
import type { Route, RouteSecret } from "@weave-outbox/store";
import { CredentialSlots, type SlotResult } from "./credential-slots.ts";

export interface Credentials {
  kind: "ready";
  sign: Signer;
  /** The headers that no format sets: name, value, name, value. */
  headers: string[];
  version: string | null;
}

export type Resolution = Credentials | LeaseEnd;

const noSlot: LeaseEnd = { kind: "unsent", delayMs: 1_000 };
// Common firewall rules refuse a request without one.
const userAgent = ["User-Agent", "weave-outbox"];

/** Turns routes into signing keys. Nothing is kept between batches, so a rotation applies to the next one. */
export class CredentialResolver {
  readonly slots: CredentialSlots;
  readonly #settings: Settings;
  readonly #keyring: Keyring;
  readonly #logger: Logger;

  constructor(settings: Settings, keyring: Keyring, logger: Logger) {
    this.slots = new CredentialSlots(settings.dispatch.credentialMs);
    this.#settings = settings;
    this.#keyring = keyring;
    this.#logger = logger;
  }

  /** Resolves each route and each handle once. Only a provider that can block answers with a promise. */
  forOneBatch(): (route: Route) => Resolution | Promise<Resolution> {
    const byRoute = new Map<Route, Resolution | Promise<Resolution>>();
    const reads = new Map<GrantedSecret, Promise<SlotResult<ResolvedSecret>>>();
    return (route) => {
      let resolution = byRoute.get(route);
      if (!resolution) {
        try {
          resolution = this.#resolve(route, reads);
        } catch (error) {
          resolution = this.#unusable(route, error);
        }
        byRoute.set(route, resolution);
      }
      return resolution;
    };
  }

  #resolve(
    route: Route,
    reads: Map<GrantedSecret, Promise<SlotResult<ResolvedSecret>>>,
  ): Resolution | Promise<Resolution> {
    if (route.storedSecrets) return this.#openStored(route, route.storedSecrets);

    const scope = { ...route.authority.scope, name: route.scopeName ?? "" };
    const grant = findSecretGrant(this.#settings.secretGrants, scope, route.handle ?? "");
    if (!grant)
      throw new UnusableSecretError(`WEAVE_SECRET_GRANTS does not grant ${route.handle} to ${scope.name}`);
    if (grant.provider === "env") return fromHandle(route, readEnvSecret(process.env, grant.locator));

    const root = this.#settings.secretRoot;
    if (!root) throw new UnusableSecretError("WEAVE_SECRET_ROOT is not set");
    const read = reads.get(grant) ?? this.slots.resolve(grant, () => readFileSecret(root, grant.locator));
    reads.set(grant, read);
    return read
      .then((result) => {
        if (result.kind === "timed-out")
          throw new UnusableSecretError(`${grant.locator} was not read in time`);
        return result.kind === "no-slot" ? noSlot : fromHandle(route, result.value);
      })
      .catch((error) => this.#unusable(route, error));
  }

  #openStored(route: Route, stored: RouteSecret[]): Credentials {
    const { scope, destinationId } = route.authority;
    const open = (secret: RouteSecret): string =>
      this.#keyring.open(secret, { ...scope, destinationId, purpose: secret.purpose });
    const signing = stored.filter(({ purpose }) => purpose === "signing");
    const headers = stored.findLast(({ purpose }) => purpose === "headers");
    if (signing.length === 0) throw new UnusableSecretError("it has no signing secret; rotate to make one");
    return {
      kind: "ready",
      sign: wireFormats[route.format].signer(signing.map(open), route),
      headers: headers ? withUserAgent(JSON.parse(open(headers))) : userAgent,
      // A format with room for one signature keeps the old key until the overlap ends.
      version: signing.at(route.format === "standard" ? -1 : 0)?.id ?? null,
    };
  }

  #unusable(route: Route, error: unknown): LeaseEnd {
    const cause =
      error instanceof Error && !(error instanceof SyntaxError) ? error.message : "it is malformed";
    this.#logger.error({ subscription_id: route.id, cause }, "a subscription's secret cannot be used");
    return { kind: "failed", reason: "credential" };
  }
}

function fromHandle(route: Route, { value, version }: ResolvedSecret): Credentials {
  return {
    kind: "ready",
    sign: wireFormats[route.format].signer([value], route),
    headers: userAgent,
    version,
  };
}

function withUserAgent(own: Record<string, string>): string[] {
  const hasOne = Object.keys(own).some((name) => name.toLowerCase() === "user-agent");
  return [...Object.entries(own).flat(), ...(hasOne ? [] : userAgent)];
}
