import type { LeaseEnd, Transition } from "@weave-outbox/core";
import type { Database } from "../database.ts";
import type { Lease } from "./claim-deliveries.ts";
import { column, scopeColumns } from "./columns.ts";
import type { SubscriptionKey } from "./subscription-key.ts";

export interface Settlement {
  subscription: SubscriptionKey;
  lease: Lease;
  end: LeaseEnd;
  transition: Transition;
  durationMs?: number;
  providerVersion?: string | null;
  news?: FlowNews;
}

/** What an attempt says about its subscription's health. */
export type FlowNews =
  { kind: "answering" } | { kind: "failure"; mayBreak: boolean } | { kind: "gone"; revisionId: string };

interface FlowSignal extends SubscriptionKey {
  acknowledged: boolean;
  failures: number;
  mayBreak: boolean;
  goneRevisionId?: string;
}

/**
 * Applies the settlements whose leases are still held or, for the ends of kind `expired`, have run out.
 * One call takes only one of those two sorts. Answers the tokens that the fence refused.
 */
export async function settleLeases(db: Database, settlements: Settlement[]): Promise<Set<string>> {
  const rows = await db.query<{ token: string }>(
    "select token from weave.settle($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14) as token",
    [
      ...scopeColumns(settlements, ({ subscription }) => subscription),
      column(settlements, ({ lease }) => lease.deliveryId),
      column(settlements, ({ lease }) => lease.token),
      column(settlements, ({ transition }) => transition.action),
      column(settlements, ({ transition }) => transition.outcome),
      column(settlements, ({ end }) => ("status" in end ? end.status : null)),
      column(settlements, ({ durationMs }) => durationMs),
      column(settlements, ({ providerVersion }) => providerVersion),
      column(settlements, ({ end }) => ("reason" in end ? end.reason : null)),
      column(settlements, ({ transition }) => ("delayMs" in transition ? transition.delayMs : null)),
      column(settlements, ({ transition }) => ("code" in transition ? transition.code : null)),
      JSON.stringify(flowSignals(settlements)),
      settlements[0]?.end.kind === "expired",
    ],
  );
  return new Set(rows.map(({ token }) => token));
}

/** One signal for each flow that the settlement must lock. Plain acknowledgments need none. */
function flowSignals(settlements: Settlement[]): FlowSignal[] {
  const signals = new Map<string, FlowSignal>();
  for (const { subscription, lease, transition, news } of settlements) {
    if (!news && !lease.ordered && !("code" in transition)) continue;
    const { tenantId, environmentId, subscriptionId } = subscription;
    const signal = signals.get(subscriptionId) ?? {
      tenantId,
      environmentId,
      subscriptionId,
      acknowledged: false,
      failures: 0,
      mayBreak: false,
    };
    signals.set(subscriptionId, signal);
    if (news?.kind === "answering") {
      signal.acknowledged = true;
      signal.failures = 0;
    } else if (news?.kind === "failure") {
      signal.failures++;
      signal.mayBreak = news.mayBreak;
    } else if (news?.kind === "gone") {
      signal.goneRevisionId = news.revisionId;
    }
  }
  return [...signals.values()];
}
