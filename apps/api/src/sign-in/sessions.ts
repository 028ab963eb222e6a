import { setTimeout as sleep } from "node:timers/promises";
import { Problem, type SignInRefusal } from "@weave-outbox/core";
import type { Keyring, Logger } from "@weave-outbox/runtime";
import {
  type Caller,
  claimCheck,
  type Database,
  endSessions,
  finishCheck,
  landingScope,
  type Profile,
  platformTenantId,
  pruneSessions,
  recordPerson,
  sessionAccess,
  startSession,
  type Transaction,
  writeAudit,
} from "@weave-outbox/store";
import {
  isRefusal,
  type Provider,
  type ProviderTokens,
  providerTimeoutSeconds,
  reasonOf,
} from "./provider.ts";
import { Sealer } from "./sealing.ts";

// A check is at most three requests: discovery, refresh and user info.
const leaseSeconds = 4 * providerTimeoutSeconds;
const patienceMs = 2_000 * providerTimeoutSeconds;
const pollMs = 100;

export class SignInRefused extends Error {
  readonly refusal: SignInRefusal;

  constructor(refusal: SignInRefusal, reason: string) {
    super(reason);
    this.refusal = refusal;
  }
}

/** People's sessions. All their state is in the database, so any replica serves any of them. */
export class Sessions {
  readonly provider: Provider;
  readonly #db: Database;
  readonly #sealer: Sealer<ProviderTokens>;
  readonly #logger: Logger;

  constructor(provider: Provider, { db, keyring }: { db: Database; keyring: Keyring }, logger: Logger) {
    this.provider = provider;
    this.#db = db;
    this.#sealer = new Sealer(keyring, "session", provider.settings.issuer);
    this.#logger = logger;
  }

  /** Someone who would hold no grant is refused, and leaves no record. */
  start(
    { profile, tokens }: { profile: Profile; tokens: ProviderTokens },
    wantedScope: string[],
    request_id: string,
  ): Promise<{ token: string; scope: string[] | null }> {
    return this.#transact(async (tx) => {
      const person = await recordPerson(tx, profile);
      if (person.deactivated_at)
        throw new SignInRefused("deactivated", `Principal ${person.id} is deactivated.`);
      const scope = await landingScope(tx, person.id, wantedScope);
      if (scope === undefined)
        throw new SignInRefused(
          "no-access",
          `None of the groups ${JSON.stringify(profile.groups)} holds a grant.`,
        );
      await pruneSessions(tx);
      const { sessionSeconds } = this.provider.settings;
      const { id, token } = await startSession(tx, person.id, sessionSeconds, this.#sealer.seal(tokens));
      await audit(tx, person.id, "session.start", id, { groups: profile.groups }, request_id);
      return { token, scope };
    });
  }

  end({ principalId, tokenId }: Caller, reason: "sign-out" | "provider", request_id?: string): Promise<void> {
    return this.#transact(async (tx) => {
      for (const id of await endSessions(tx, principalId, tokenId))
        await audit(tx, principalId, "session.end", id, { reason }, request_id);
    });
  }

  /** The person with their groups' grants too, or null if the session has ended. Never from stale groups. */
  async withGroups(person: Caller): Promise<Caller | null> {
    const dueAfterSeconds = this.provider.settings.recheckSeconds;
    for (const deadline = Date.now() + patienceMs; ; ) {
      const access = await sessionAccess(this.#db, person.tokenId, person.scope.tenantId);
      if (!access) return null;
      if (access.uncheckedSeconds <= dueAfterSeconds)
        return { ...person, grants: [...person.grants, ...access.grants], sessionEndsAt: access.expiresAt };
      if (Date.now() > deadline) throw providerUnavailable();
      const sealed = await this.#transact((tx) =>
        claimCheck(tx, person.tokenId, { dueAfterSeconds, leaseSeconds }),
      );
      await (sealed ? this.#check(person, this.#sealer.open(sealed)) : sleep(pollMs));
    }
  }

  async #check(person: Caller, tokens: ProviderTokens | undefined): Promise<void> {
    if (!tokens) return this.end(person, "provider");
    const profile = await this.provider.recheck(tokens).catch(async (error) => {
      if (isRefusal(error)) return null;
      this.#logger.warn({ reason: reasonOf(error) }, "the identity provider did not confirm a session");
      await this.#transact((tx) => finishCheck(tx, person.tokenId, this.#sealer.seal(tokens), "failed"));
      throw providerUnavailable();
    });
    if (!profile) return this.end(person, "provider");
    await this.#transact(async (tx) => {
      // A refreshed ID token may leave the name out, so it changes only at sign-in.
      const { id, formerGroups } = await recordPerson(tx, { ...profile, name: person.principalName });
      const added = profile.groups.filter((group) => !formerGroups.includes(group));
      const removed = formerGroups.filter((group) => !profile.groups.includes(group));
      if (added.length + removed.length > 0) await audit(tx, id, "person.groups", id, { added, removed });
      await finishCheck(tx, person.tokenId, this.#sealer.seal(tokens), "checked");
    });
  }

  #transact<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.#db.transaction(platformTenantId, work);
  }
}

function audit(
  tx: Transaction,
  principal_id: string,
  action: string,
  resource_id: string,
  details: Record<string, unknown>,
  request_id: string | null = null,
): Promise<void> {
  return writeAudit(tx, {
    tenant_id: platformTenantId,
    principal_id,
    action,
    resource_id,
    details,
    request_id,
  });
}

function providerUnavailable(): Problem {
  return new Problem(
    "WV-UNAVAILABLE",
    "The identity provider did not confirm your groups. Try again shortly.",
  );
}
