import type { Transaction } from "../database.ts";
import type { SubscriptionKey } from "../dispatch/subscription-key.ts";
import { run } from "../statements.ts";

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
