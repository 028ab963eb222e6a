import type { Grant } from "@weave-outbox/core";
import { and, eq, inArray, isNull, lt, or, sql } from "drizzle-orm";
import type { Database, Transaction } from "../database.ts";
import { sessions, tokens } from "../schema/index.ts";
import { platformTenantId } from "../scoping.ts";
import { only, run } from "../statements.ts";
import { secondsFromNow } from "../times.ts";
import { issueToken, type Token } from "./tokens.ts";

interface Sealed {
  keyId: string;
  ciphertext: string;
}

export interface SessionAccess {
  uncheckedSeconds: number;
  expiresAt: string;
  /** Those of the person's groups, the newest group first. */
  grants: Grant[];
}

const isSession = (id: string): ReturnType<typeof and> =>
  and(eq(sessions.tenant_id, platformTenantId), eq(sessions.token_id, id));

export async function startSession(
  tx: Transaction,
  personId: string,
  seconds: number,
  { keyId, ciphertext }: Sealed,
): Promise<Token & { token: string }> {
  const common = { tenant_id: platformTenantId, expires_at: secondsFromNow(seconds) };
  const token = await issueToken(tx, { ...common, principal_id: personId, name: "session" });
  await tx.insert(sessions).values({ ...common, token_id: token.id, key_id: keyId, ciphertext });
  return token;
}

/** Forgets the provider's tokens of some expired sessions. It waits for no other caller. */
export async function pruneSessions(tx: Transaction): Promise<void> {
  await run(
    tx,
    `delete from weave.sessions where ctid = any (array(
       select ctid from weave.sessions where tenant_id = $1 and expires_at < now() limit 100 for update skip locked
     ))`,
    [platformTenantId],
  );
}

export async function sessionAccess(
  db: Database,
  id: string,
  tenantId: string | null,
): Promise<SessionAccess | null> {
  const statement = "select weave.session_access($1, $2) as access";
  return only(await db.query<{ access: SessionAccess | null }>(statement, [id, tenantId])).access;
}

/** The provider's tokens, if the session is due for a check and nobody else is making one. */
export async function claimCheck(
  tx: Transaction,
  id: string,
  { dueAfterSeconds, leaseSeconds }: { dueAfterSeconds: number; leaseSeconds: number },
): Promise<Sealed | undefined> {
  const isFree = or(isNull(sessions.checking_until), lt(sessions.checking_until, sql`now()`));
  const [claimed] = await tx
    .update(sessions)
    .set({ checking_until: secondsFromNow(leaseSeconds) })
    .where(and(isSession(id), lt(sessions.checked_at, secondsFromNow(-dueAfterSeconds)), isFree))
    .returning({ keyId: sessions.key_id, ciphertext: sessions.ciphertext });
  return claimed;
}

/** Keeps the provider's newest tokens even after a failure, since the older ones may be spent. */
export async function finishCheck(
  tx: Transaction,
  id: string,
  { keyId, ciphertext }: Sealed,
  outcome: "checked" | "failed",
): Promise<void> {
  const checked_at = outcome === "checked" ? sql`now()` : undefined;
  await tx
    .update(sessions)
    .set({ key_id: keyId, ciphertext, checked_at, checking_until: null })
    .where(isSession(id));
}

/** Ends one session of a person, or all. Returns the ids of those that were still open. */
export async function endSessions(tx: Transaction, personId: string, id?: string): Promise<string[]> {
  const theirs = and(
    eq(tokens.tenant_id, platformTenantId),
    eq(tokens.principal_id, personId),
    id === undefined ? undefined : eq(tokens.id, id),
  );
  const revoked = await tx
    .update(tokens)
    .set({ revoked_at: sql`now()` })
    .where(and(theirs, isNull(tokens.revoked_at)))
    .returning({ id: tokens.id });
  const ids = revoked.map((token) => token.id);
  await tx
    .delete(sessions)
    .where(and(eq(sessions.tenant_id, platformTenantId), inArray(sessions.token_id, ids)));
  return ids;
}
