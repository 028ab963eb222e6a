import type { Database } from "../database.ts";
import type { SubscriptionKey } from "./subscription-key.ts";

export interface Candidate extends SubscriptionKey {
  /** Paused, or between probes. */
  held: boolean;
  failing: boolean;
  /** There may be more candidates beyond a cursor. */
  cutShort: boolean;
}

export function nextTurns(db: Database, limit: number): Promise<Candidate[]> {
  return db.query<Candidate>(
    `select tenant_id as "tenantId", environment_id as "environmentId", subscription_id as "subscriptionId",
            held, failing, cut_short as "cutShort"
     from weave.next_turns($1)`,
    [limit],
  );
}
