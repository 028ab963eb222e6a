import type { Database } from "../database.ts";
import type { SubscriptionKey } from "../dispatch/subscription-key.ts";
import { only } from "../statements.ts";

/** The functions of sql/subscriptions/backlog.sql. */
export type BacklogAction = "hasten" | "park" | "close";

/** Works through a subscription's deliveries, one short transaction a batch. */
export async function treatBacklog(
  db: Database,
  { tenantId, environmentId, subscriptionId }: SubscriptionKey,
  action: BacklogAction,
): Promise<void> {
  let after: string | null = null;
  do {
    const values: unknown[] = [tenantId, environmentId, subscriptionId, after];
    const statement = `select weave.${action}_backlog($1, $2, $3, $4) as after`;
    ({ after } = only(await db.query<{ after: string | null }>(statement, values)));
  } while (after);
}
