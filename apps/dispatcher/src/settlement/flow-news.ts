import type { LeaseEnd } from "@weave-outbox/core";
import type { ClaimedLease, ClaimedRevision, FlowNews } from "@weave-outbox/store";
import type { Turn } from "../turns/lane.ts";

/** What the shared breaker should hear of an attempt. In health that is nothing, so no flow row is touched. */
export function flowNews(
  end: LeaseEnd,
  lease: ClaimedLease,
  revision: ClaimedRevision,
  turn: Turn,
): FlowNews | undefined {
  const lane = turn.subscription;
  if (end.kind === "acknowledged") {
    const isNews = revision.hasFailures || lane.reportedFailing;
    lane.reportedFailing = false;
    return isNews ? { kind: "answering" } : undefined;
  }
  if (end.kind !== "rejected" && end.kind !== "failed") return undefined;
  if (end.kind === "rejected" && end.status === 410 && revision.format === "standard") {
    return { kind: "gone", revisionId: revision.id };
  }
  // A subscription that acknowledged something meanwhile is not down. An operational event's failure
  // is not counted either, or it could cause the next one.
  if (lane.lastAcknowledgedAt > turn.startedAt || lease.eventType.startsWith("weave.")) return undefined;
  lane.reportedFailing = true;
  return { kind: "failure", mayBreak: lease.giveUpInMs !== null };
}
