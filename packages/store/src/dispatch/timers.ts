import type { RetryPolicy } from "@weave-outbox/core";
import type { Database } from "../database.ts";
import type { Lease } from "./claim-deliveries.ts";
import { parseHints, type SubscriptionKey } from "./subscription-key.ts";

export interface ExpiredLease extends Lease, SubscriptionKey {
  retry: RetryPolicy;
}

export async function wakeTimers(
  db: Database,
  limit: number,
): Promise<{ woken: SubscriptionKey[]; nextInMs: number }> {
  const [row] = await db.query<{ hint: string[]; next_in_ms: number | null }>(
    "select * from weave.wake_timers($1)",
    [limit],
  );
  return { woken: parseHints(row?.hint ?? []), nextInMs: row?.next_in_ms ?? Infinity };
}

export function findExpiredLeases(db: Database, limit: number): Promise<ExpiredLease[]> {
  return db.query<ExpiredLease>(
    `select tenant_id as "tenantId", environment_id as "environmentId", subscription_id as "subscriptionId",
            delivery_id as "deliveryId", token, attempts, granted_attempts as "grantedAttempts",
            last_outcome as "lastOutcome", null as "giveUpInMs", ordered, retry
     from weave.expired_leases($1)`,
    [limit],
  );
}
