import { and, eq, gt, isNull, lte, ne, or, type SQL, sql } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import type { SubscriptionKey } from "../dispatch/subscription-key.ts";
import { storedSecrets as secrets } from "../schema/index.ts";
import { insertMany, run } from "../statements.ts";
import { secondsFromNow } from "../times.ts";

export type StoredSecret = typeof secrets.$inferSelect;
export type Sealed = { keyId: string; ciphertext: string };
export type NewSecret = SubscriptionKey & Sealed & { purpose: StoredSecret["purpose"] };

function belongingTo({ tenantId, environmentId, subscriptionId }: SubscriptionKey): SQL | undefined {
  return and(
    eq(secrets.tenant_id, tenantId),
    eq(secrets.environment_id, environmentId),
    eq(secrets.subscription_id, subscriptionId),
  );
}

const inForce = or(isNull(secrets.retires_at), gt(secrets.retires_at, sql`now()`));

/**
 * Makes way for a new secret. The newest stays for the overlap, and those before it keep the time they had;
 * with a null overlap they all go now. The caller holds the project's lock.
 */
export async function retireSecrets(
  tx: Transaction,
  key: SubscriptionKey,
  purpose: StoredSecret["purpose"],
  overlapSeconds: number | null,
): Promise<void> {
  const own = and(belongingTo(key), eq(secrets.purpose, purpose));
  await tx
    .update(secrets)
    .set({ retires_at: secondsFromNow(overlapSeconds ?? 0) })
    .where(and(own, overlapSeconds === null ? undefined : isNull(secrets.retires_at)));
  await tx.delete(secrets).where(and(own, lte(secrets.retires_at, sql`now()`)));
}

export async function dropSecret(tx: Transaction, key: SubscriptionKey, id: string): Promise<void> {
  await tx.delete(secrets).where(and(belongingTo(key), eq(secrets.id, id)));
}

export function addSecrets(tx: Transaction, added: NewSecret[]): Promise<void> {
  return insertMany(
    tx,
    secrets,
    added.map(({ tenantId, environmentId, subscriptionId, purpose, keyId, ciphertext }) => ({
      tenant_id: tenantId,
      environment_id: environmentId,
      subscription_id: subscriptionId,
      purpose,
      key_id: keyId,
      ciphertext,
    })),
  );
}

/** Seals up to `limit` secrets again under the given key, across tenants: for the owner. Answers how many. */
export async function resealSecrets(
  tx: Transaction,
  keyId: string,
  limit: number,
  reseal: (secret: StoredSecret) => Sealed,
): Promise<number> {
  const stale = await tx
    .select()
    .from(secrets)
    .where(and(ne(secrets.key_id, keyId), inForce))
    .limit(limit)
    .for("update");
  await run(
    tx,
    `update weave.stored_secrets s set key_id = $1, ciphertext = fresh.ciphertext
     from unnest($2::uuid[], $3::text[]) as fresh (id, ciphertext)
     where s.id = fresh.id`,
    [keyId, stale.map(({ id }) => id), stale.map((secret) => reseal(secret).ciphertext)],
  );
  return stale.length;
}

/** Deletes what a lost key sealed, and pauses the subscriptions that it belonged to: for the owner. */
export function forgetMasterKey(
  tx: Transaction,
  keyId: string,
): Promise<{ scope: string; subscription: string; lost: string[] }[]> {
  return run(
    tx,
    `with deleted as (
       delete from weave.stored_secrets where key_id = $1 returning *
     ), lost as (
       select tenant_id, environment_id, subscription_id, array_agg(purpose order by purpose) as lost
       from deleted
       where retires_at is null
       group by 1, 2, 3
     ), paused as (
       update weave.flows f set pauses = weave.with_pause(f.pauses, true), pause_reason = 'operator'
       from lost l
       where (f.tenant_id, f.environment_id, f.subscription_id) = (l.tenant_id, l.environment_id, l.subscription_id)
     )
     select concat_ws('/', t.name, p.name, e.name) as scope, d.name as subscription, l.lost
     from lost l
     join weave.subscriptions d on (d.tenant_id, d.environment_id, d.id) = (l.tenant_id, l.environment_id, l.subscription_id)
     join weave.environments e on e.id = d.environment_id
     join weave.projects p on (p.tenant_id, p.id) = (d.tenant_id, d.project_id)
     join weave.tenants t on t.id = d.tenant_id
     order by 1, 2`,
    [keyId],
  );
}
