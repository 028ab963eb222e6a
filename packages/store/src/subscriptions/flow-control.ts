import type { Database, Transaction } from "../database.ts";
import type { SubscriptionKey } from "../dispatch/subscription-key.ts";
import { only, run } from "../statements.ts";

/** Resuming also closes the breaker, so that the subscription is tried at once. */
export async function setPaused(tx: Transaction, key: SubscriptionKey, paused: boolean): Promise<void> {
  await run(
    tx,
    `update weave.flows
     set pauses = weave.with_pause(pauses, $4),
         pause_reason = case when $4 then 'operator' end,
         probe_at = case when $4 then probe_at end
     where (tenant_id, environment_id, subscription_id) = ($1, $2, $3)`,
    [key.tenantId, key.environmentId, key.subscriptionId, paused],
  );
}

/** Ends the waits of a subscription's retries by URL, a batch at a time. */
export async function hastenBacklog(
  db: Database,
  { tenantId, environmentId, subscriptionId }: SubscriptionKey,
): Promise<void> {
  let after: string | null = null;
  do {
    const values: unknown[] = [tenantId, environmentId, subscriptionId, after];
    ({ after } = only(
      await db.query<{ after: string | null }>(
        "select weave.hasten_backlog($1, $2, $3, $4) as after",
        values,
      ),
    ));
  } while (after);
}
