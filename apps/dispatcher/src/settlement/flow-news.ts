import { attemptLimit, type LeaseEnd } from "@weave-outbox/core";
import { isSignedAsStandard } from "@weave-outbox/core/format-names";
import type { ClaimedLease, ClaimedRevision, FlowNews } from "@weave-outbox/store";
import type { Turn } from "../turns/lane.ts";

/** What the subscription's flow should hear of an attempt. While all is well that is nothing, so its row is left alone. */
export function flowNews(
  end: LeaseEnd,
  lease: ClaimedLease,
  revision: ClaimedRevision,
  turn: Turn,
): FlowNews | undefined {
  const lane = turn.subscription;
  if (end.kind === "acknowledged") {
    const isNews = revision.hasFailures || lane.hasReportedFailure;
    lane.hasReportedFailure = false;
    return isNews ? "acknowledged" : undefined;
  }
  if (end.kind !== "rejected" && end.kind !== "failed") return undefined;
  const status = end.kind === "rejected" ? end.status : null;
  const gone = status === 410 && isSignedAsStandard(revision.format);
  // An acknowledgment has overtaken this failure. Or it is an operational event's, and could cause the next one.
  if (!gone && (lane.lastAcknowledgedAt > turn.startedAt || lease.eventType.startsWith("weave.")))
    return undefined;
  lane.hasReportedFailure = true;
  const mayHold = attemptLimit(revision.retry) === null;
  const reason = end.kind === "failed" ? end.reason : null;
  return { deliveryId: lease.deliveryId, revisionId: revision.id, status, reason, mayHold, gone };
}
