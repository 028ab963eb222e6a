// Changing and losing master keys, across tenants: for the owner.
import type { Transaction } from "../database.ts";
import type { SubscriptionKey } from "../dispatch/subscription-key.ts";
import { run } from "../statements.ts";
import type { Sealed } from "../subscriptions/stored-secrets.ts";

export type SealedResponse = SubscriptionKey & Sealed & { attemptId: string };

export async function keysOfResponses(tx: Transaction): Promise<string[]> {
  const rows = await run<{ id: string }>(
    tx,
    "select distinct response_key_id as id from weave.attempts where response_key_id is not null",
    [],
  );
  return rows.map(({ id }) => id);
}

/** Replaces up to `limit` of the responses that a key sealed, or with a null deletes them. Returns how many. */
export async function replaceResponses(
  tx: Transaction,
  keyId: string,
  limit: number,
  replace: (response: SealedResponse) => Sealed | null,
): Promise<number> {
  const stale = await run<SealedResponse & { location: string }>(
    tx,
    `select
       a.ctid::text as location, a.id as "attemptId", a.tenant_id as "tenantId", a.environment_id as "environmentId",
       (select d.subscription_id from weave.deliveries d where (d.tenant_id, d.id) = (a.tenant_id, a.delivery_id))
         as "subscriptionId",
       a.response_key_id as "keyId", a.response_ciphertext as ciphertext
     from weave.attempts a
     where a.response_key_id = $1
     limit $2
     -- Waiting for a row that is being erased, while holding others, could deadlock.
     for update of a skip locked`,
    [keyId, limit],
  );
  const fresh = stale.map(replace);
  await run(
    tx,
    `update weave.attempts a set response_key_id = fresh.key_id, response_ciphertext = fresh.ciphertext
     from unnest($1::tid[], $2::text[], $3::text[]) as fresh (location, key_id, ciphertext)
     where a.ctid = any ($1) and a.ctid = fresh.location`,
    [
      stale.map(({ location }) => location),
      fresh.map((sealed) => sealed?.keyId),
      fresh.map((sealed) => sealed?.ciphertext),
    ],
  );
  return stale.length;
}
