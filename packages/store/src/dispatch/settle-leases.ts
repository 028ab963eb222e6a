import type { FailureReason, LeaseEnd, Transition } from "@weave-outbox/core";
import type { Database } from "../database.ts";
import type { Sealed } from "../subscriptions/stored-secrets.ts";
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
  /** The start of a failed response. */
  response?: Sealed;
  news?: FlowNews;
}

export interface Failure {
  deliveryId: string;
  revisionId: string;
  /** Null if there was no response. */
  status: number | null;
  reason: FailureReason | null;
  /** Its retry policy lets a breaker hold it back. */
  mayHold: boolean;
  /** The receiver asked for no more. */
  gone: boolean;
}

/** What an attempt tells its subscription's flow. sql/flows/breaker.sql decides what follows. */
export type FlowNews = "acknowledged" | Failure;

interface FlowSignal extends SubscriptionKey {
  acknowledged?: boolean;
  /** Those since the acknowledgment. */
  failures?: Failure[];
}

/**
 * Applies the settlements whose leases are still held or, for the ends of kind `expired`, have run out.
 * One call takes only one of those two sorts. Returns the tokens that the fence refused.
 */
export async function settleLeases(db: Database, settlements: Settlement[]): Promise<Set<string>> {
  const rows = await db.call<{ token: string }>(
    "settle",
    "select token from weave.settle($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16) as token",
    [
      ...scopeColumns(settlements, ({ subscription }) => subscription),
      column(settlements, ({ lease }) => lease.deliveryId),
      column(settlements, ({ lease }) => lease.token),
      column(settlements, ({ transition }) => transition.action),
      column(settlements, ({ transition }) => transition.outcome),
      column(settlements, ({ end }) => ("status" in end ? end.status : null)),
      column(settlements, ({ durationMs }) => durationMs),
      column(settlements, ({ providerVersion }) => providerVersion),
      column(settlements, ({ end }) => reasonOf(end)),
      column(settlements, ({ transition }) => ("delayMs" in transition ? transition.delayMs : null)),
      column(settlements, ({ transition }) => ("code" in transition ? transition.code : null)),
      JSON.stringify(flowSignals(settlements)),
      settlements[0]?.end.kind === "expired",
      column(settlements, ({ response }) => response?.keyId),
      column(settlements, ({ response }) => response?.ciphertext),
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
    const signal = signals.get(subscriptionId) ?? { tenantId, environmentId, subscriptionId };
    signals.set(subscriptionId, signal);
    if (news === "acknowledged") {
      signal.acknowledged = true;
      signal.failures = signal.failures?.filter(({ gone }) => gone);
    } else if (news) {
      signal.failures ??= [];
      signal.failures.push(news);
    }
  }
  return [...signals.values()];
}

function reasonOf(end: LeaseEnd): FailureReason | null {
  if (end.kind === "dropped") return "reset";
  return end.kind === "failed" ? end.reason : null;
}
