import type { Database } from "../database.ts";
import type { SubscriptionKey } from "./subscription-key.ts";

export interface Candidate extends SubscriptionKey {
  /** Paused, or between probes. */
  held: boolean;
  /** Its last attempt got no response. */
  silent: boolean;
  /** How long until its rate limit allows a send. */
  rateWaitMs: number;
  /** There may be more candidates beyond a cursor. */
  cutShort: boolean;
}

export function nextTurns(db: Database, limit: number): Promise<Candidate[]> {
  return db.call<Candidate>(
    "next_turns",
    `select tenant_id as "tenantId", environment_id as "environmentId", subscription_id as "subscriptionId",
            held, silent, rate_wait_ms as "rateWaitMs", cut_short as "cutShort"
     from weave.next_turns($1)`,
    [limit],
  );
}
