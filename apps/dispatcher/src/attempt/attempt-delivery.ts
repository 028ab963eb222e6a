import { type LeaseEnd, parseRetryAfterMs } from "@weave-outbox/core";
import { type WireEvent, wireFormats } from "@weave-outbox/core/wire";
import type { Settings } from "@weave-outbox/runtime";
import type { ClaimedLease, ClaimedRevision } from "@weave-outbox/store";
import type { RequestEnd, ResponseSample, Reuse, Send } from "../transport/request.ts";
import type { Lane, SendResult } from "../turns/lane.ts";
import { type AuthorityChecker, type Refusal, refusalFor } from "./authority-checker.ts";
import type { Credentials, Resolution } from "./credentials.ts";
import { sampleBytes } from "./response-excerpt.ts";

/** What the leases of one claim share. */
export interface Batch {
  /** When the claim was sent: no lease began earlier. */
  claimedAt: number;
  /** When its answer, with the authority of every revision, came back. */
  checkedAt: number;
  credentialsFor(revision: ClaimedRevision): Resolution | Promise<Resolution>;
  checker: AuthorityChecker;
  send: Send;
  budgets: Settings["dispatch"];
}

/** A revision, and how to reach it. `origin` is null when the connection does not allow its own base URL. */
export interface Target {
  revision: ClaimedRevision;
  subscription: Lane;
  origin: string | null;
}

export interface AttemptResult extends SendResult {
  providerVersion?: string | null;
  /** Only if the revision keeps responses. */
  sample?: () => ResponseSample;
}

const checkHoldsForMs = 100;
/** Returns the delivery to the queue with no attempt spent. */
const handBack: LeaseEnd = { kind: "unsent", delayMs: 0 };
/** The same after a fault on our side, which needs a moment to pass. */
const handBackForLater: LeaseEnd = { kind: "unsent", delayMs: 1_000 };

/**
 * Authority and the lease are checked before credentials are resolved, after, and just before sending.
 * One check stands for the next only while no secret provider has been awaited and it is under 100 ms old.
 */
export async function attemptDelivery(
  lease: ClaimedLease,
  target: Target,
  batch: Batch,
  spanTraceparent?: string,
): Promise<AttemptResult> {
  const { revision, subscription, origin } = target;
  let checkedAt = batch.checkedAt;
  let refusal = refusalFor(revision.authority, lease.eventType);
  const recheck = async (): Promise<boolean> => {
    refusal = await batch.checker.check({ subscription, lease });
    checkedAt = performance.now();
    return refusal === null;
  };
  const isStale = (): boolean => performance.now() - checkedAt > checkHoldsForMs;

  if (refusal) return refused(refusal);
  if (origin === null) return { end: { kind: "failed", reason: "blocked" } };

  const resolution = batch.credentialsFor(revision);
  const waited = resolution instanceof Promise;
  const credentials = waited ? await resolution : resolution;
  if (credentials.kind !== "ready") return { end: credentials };

  if ((waited || isStale()) && !(await recheck())) return refused(refusal);

  const { attemptMs, httpMs } = batch.budgets;
  const timeoutMs = revision.timeoutSeconds === null ? httpMs : Math.ceil(revision.timeoutSeconds * 1000);
  const { headers, body } = signedRequest(lease, revision, credentials);
  if (revision.sendTraceparent && lease.traceparent)
    headers.push("traceparent", spanTraceparent ?? lease.traceparent);
  const send = credentials.authenticate?.(batch.send) ?? batch.send;
  const ended = await send({
    network: revision.kind,
    origin,
    path: revision.path,
    headers,
    body,
    timeoutMs,
    deadline: batch.claimedAt + attemptMs + Math.max(0, timeoutMs - httpMs),
    sampleBytes: revision.keepResponses ? sampleBytes : undefined,
    reuse: reuseFor(lease),
    queue: { id: revision.id, mayOpen: subscription.mayOpen },
    stillAllowed: () => !isStale() || recheck(),
  });
  if (ended.kind === "withheld") return refused(refusal);
  if (ended.kind === "unavailable") return { end: handBackForLater };
  return {
    end: ended.kind === "cancelled" ? null : endOf(ended, revision.statuses),
    durationMs: ended.durationMs,
    queuedMs: ended.queuedMs,
    providerVersion: credentials.version,
    sample: ended.kind === "answered" ? ended.sample : undefined,
  };
}

/** A long-idle connection may be dying, which only a delivery whose attempts are not counted can afford. */
function reuseFor({ giveUpInMs, grantedAttempts, lastOutcome }: ClaimedLease): Reuse {
  if (giveUpInMs === null || grantedAttempts !== null) return "recent";
  // On a new connection a request cannot be dropped, so one that kills its receiver is not repeated for ever.
  return lastOutcome === "ACK_UNKNOWN" ? "none" : "any";
}

function refused(refusal: Refusal | null): AttemptResult {
  return { end: refusal?.kind === "lost" ? null : (refusal ?? handBack) };
}

function signedRequest(
  lease: ClaimedLease,
  revision: ClaimedRevision,
  credentials: Credentials,
): { headers: string[]; body: Buffer } {
  const { tenantId, projectId, environmentId } = revision.authority.scope;
  const event: WireEvent = {
    id: lease.eventId,
    type: lease.eventType,
    emittedAt: new Date(lease.emittedAtMs).toISOString(),
    tenantId,
    projectId,
    environmentId: lease.projectWide ? null : environmentId,
    resourceId: lease.resourceId,
    data: lease.data,
  };
  // Envelopes are ASCII. Where the data is too, copying it gives the same bytes as encoding, several times faster.
  const encoding = lease.bytes === lease.data.length ? "latin1" : "utf8";
  const body = Buffer.from(wireFormats[revision.format].render(event, revision), encoding);
  const nowSeconds = Math.floor(Date.now() / 1000);
  const headers = credentials.sign(
    { event, deliveryId: lease.deliveryId, attemptId: lease.token, nowSeconds },
    body,
  );
  return { headers, body };
}

function endOf(
  result: Extract<RequestEnd, { kind: "answered" | "failed" | "dropped" }>,
  statuses: number[] | null,
): LeaseEnd {
  if (result.kind === "dropped") return { kind: "dropped" };
  if (result.kind === "failed") return { kind: "failed", reason: result.reason, cause: result.cause };
  const { status, retryAfter } = result;
  if (statuses ? statuses.includes(status) : status < 300) return { kind: "acknowledged", status };
  return {
    kind: "rejected",
    status,
    retryAfterMs: retryAfter ? parseRetryAfterMs(retryAfter, Date.now()) : 0,
  };
}
