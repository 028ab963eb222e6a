import type { FailureReason, IncidentCode, OutcomeCode } from "./codes.ts";
import { attemptLimit, type RetryPolicy, retryDelayMs } from "./retry-policy.ts";

/** What the database knows of a leased delivery. */
export interface LeaseFacts {
  /** Attempts recorded before this lease. */
  attempts: number;
  /** Those of them that were dropped. They do not lengthen the back-off. */
  droppedAttempts?: number | null;
  /** The attempt limit that a manual retry or a resend set, in place of the policy. */
  grantedAttempts: number | null;
  /** `ACK` on a resend. */
  lastOutcome: IncidentCode | "ACK" | null;
  /**
   * Time left to the give-up point when the lease began, or the policy's ceiling if it is known to be more.
   * Null without one. A claim parks what has none left.
   */
  giveUpInMs: number | null;
}

/** How a lease ended. */
export type LeaseEnd =
  | { kind: "acknowledged"; status: number }
  | { kind: "rejected"; status: number; retryAfterMs: number }
  /** `cause` is the error code behind the reason. It is logged, and not stored. */
  | { kind: "failed"; reason: FailureReason; cause?: string }
  | { kind: "revoked" }
  /** Its subscription by URL was disabled before anything was sent. */
  | { kind: "disabled" }
  /** Its subscription by URL was edited before anything was sent, so it goes again with the new settings. */
  | { kind: "edited" }
  /** Nobody settled it in time, so whether the receiver got it is unknown. */
  | { kind: "expired" }
  /** A kept connection died before any response. The receiver is not to blame, so it goes again at once. */
  | { kind: "dropped" }
  /** It was handed back before anything was sent. */
  | { kind: "unsent"; delayMs: number };

/** Where the delivery goes next. An attempt is recorded exactly when there is an outcome. */
export type Transition =
  | { action: "delivered"; outcome: "ACK" }
  | { action: "requeue"; outcome: OutcomeCode | null; delayMs: number }
  | { action: "park"; outcome: OutcomeCode | null; code: IncidentCode };

const delivered: Transition = { action: "delivered", outcome: "ACK" };

/** Decides every change of a leased delivery's state. `random` is in [0, 1). */
export function decide(facts: LeaseFacts, policy: RetryPolicy, end: LeaseEnd, random: number): Transition {
  switch (end.kind) {
    case "acknowledged":
      return delivered;
    case "revoked":
      return { action: "park", outcome: "AUTHORITY_REVOKED", code: "AUTHORITY_REVOKED" };
    case "disabled":
      return { action: "park", outcome: null, code: "SUBSCRIPTION_DISABLED" };
    case "edited":
      return { action: "requeue", outcome: null, delayMs: 0 };
    case "unsent":
      return { action: "requeue", outcome: null, delayMs: end.delayMs };
    case "dropped":
    case "expired":
      return isLastAttempt(facts, policy)
        ? { action: "park", outcome: "ACK_UNKNOWN", code: "DELIVERY_EXHAUSTED" }
        : { action: "requeue", outcome: "ACK_UNKNOWN", delayMs: 0 };
    case "rejected":
    case "failed": {
      const outcome = end.kind === "rejected" ? "RECEIVER_FAILURE" : "DELIVERY_FAILED";
      if (isLastAttempt(facts, policy)) return { action: "park", outcome, code: outcome };
      const retryAfterMs = end.kind === "rejected" ? end.retryAfterMs : 0;
      const excused = attemptLimit(policy) === null ? (facts.droppedAttempts ?? 0) : 0;
      const delayMs = retryDelayMs(policy, facts.attempts + 1 - excused, random, retryAfterMs);
      // A retry that would fall after the give-up point wakes there instead, to be parked.
      return { action: "requeue", outcome, delayMs: Math.min(delayMs, facts.giveUpInMs ?? delayMs) };
    }
  }
}

function isLastAttempt(facts: LeaseFacts, policy: RetryPolicy): boolean {
  const limit = facts.grantedAttempts ?? attemptLimit(policy);
  return limit !== null && facts.attempts + 1 >= limit;
}
