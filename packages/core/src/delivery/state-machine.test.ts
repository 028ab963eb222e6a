import fc from "fast-check";
import { expect, test } from "vitest";
import { defaultBackoff, defaultRetryPolicy, parseRetryAfterMs, retryDelayMs } from "./retry-policy.ts";
import { decide } from "./state-machine.ts";

const fixed = defaultRetryPolicy("weave");
const fresh = { attempts: 0, grantedAttempts: null, lastOutcome: null, giveUpInMs: null };
const rejected = { kind: "rejected", status: 503, retryAfterMs: 0 };
const unsent = { kind: "unsent", delayMs: 0 };

test.each([
  [{}, rejected, { action: "requeue", outcome: "RECEIVER_FAILURE", delayMs: 5_000 }],
  [
    {},
    { ...rejected, retryAfterMs: 60_000 },
    { action: "requeue", outcome: "RECEIVER_FAILURE", delayMs: 5_000 },
  ],
  [
    { attempts: 1 },
    { kind: "failed", reason: "dns" },
    { action: "requeue", outcome: "DELIVERY_FAILED", delayMs: 30_000 },
  ],
  [{ attempts: 2 }, rejected, { action: "park", outcome: "RECEIVER_FAILURE", code: "RECEIVER_FAILURE" }],
  [{ attempts: 1 }, { kind: "expired" }, { action: "requeue", outcome: "ACK_UNKNOWN", delayMs: 0 }],
  [
    { attempts: 2 },
    { kind: "expired" },
    { action: "park", outcome: "ACK_UNKNOWN", code: "DELIVERY_EXHAUSTED" },
  ],
  [{}, { kind: "revoked" }, { action: "park", outcome: "AUTHORITY_REVOKED", code: "AUTHORITY_REVOKED" }],
  [
    { attempts: 1, grantedAttempts: 2 },
    rejected,
    { action: "park", outcome: "RECEIVER_FAILURE", code: "RECEIVER_FAILURE" },
  ],
  [{ attempts: 2 }, unsent, { action: "requeue", outcome: null, delayMs: 0 }],
])("on the fixed schedule, %j and %j give %j", (facts, end, transition) => {
  expect(decide({ ...fresh, ...facts }, fixed, end, 0.5)).toEqual(transition);
});

test.each([
  [
    { giveUpInMs: 1, attempts: 50 },
    { kind: "expired" },
    { action: "requeue", outcome: "ACK_UNKNOWN", delayMs: 0 },
  ],
  [{ giveUpInMs: 60_000 }, { kind: "dropped" }, { action: "requeue", outcome: "ACK_UNKNOWN", delayMs: 0 }],
  [
    { giveUpInMs: 60_000, attempts: 3, droppedAttempts: 3 },
    rejected,
    { action: "requeue", outcome: "RECEIVER_FAILURE", delayMs: 5_500 },
  ],
  [
    { giveUpInMs: 2_000, attempts: 50 },
    rejected,
    { action: "requeue", outcome: "RECEIVER_FAILURE", delayMs: 2_000 },
  ],
])("with a give-up point, %j and %j give %j", (facts, end, transition) => {
  expect(decide({ ...fresh, ...facts }, defaultBackoff, end, 0.5)).toEqual(transition);
});

test("backoff never passes the ceiling, nor undercuts its first delay or Retry-After", () => {
  const random = fc.double({ min: 0, max: 1, maxExcluded: true, noNaN: true });
  const property = fc.property(
    fc.integer({ min: 1, max: 5_000 }),
    random,
    fc.nat(10_000_000),
    (attempts, jitter, retryAfterMs) => {
      const delayMs = retryDelayMs(defaultBackoff, attempts, jitter, retryAfterMs);
      expect(delayMs).toBeLessThanOrEqual(3_600_000);
      expect(delayMs).toBeGreaterThanOrEqual(Math.max(5_000, Math.min(retryAfterMs, 3_600_000)));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 1_000 });
});

test("jitter still spreads retries at the ceiling", () => {
  expect(retryDelayMs(defaultBackoff, 99, 0.9) - retryDelayMs(defaultBackoff, 99, 0.1)).toBeGreaterThan(
    400_000,
  );
});

test.each([
  [" 120 ", 120_000],
  ["Tue, 20 Oct 2026 00:01:00 GMT", 60_000],
  ["Tuesday, 20-Oct-26 00:01:00 GMT", 60_000],
  ["Tue Oct 20 00:01:00 2026", 60_000],
  ["Mon, 19 Oct 2026 00:00:00 GMT", 0],
  ["Tuesday week", 0],
  ["-1", 0],
  ["1.5e3", 0],
])("Retry-After %j is %i ms", (header, ms) => {
  expect(parseRetryAfterMs(header, Date.parse("2026-10-20T00:00:00Z"))).toBe(ms);
});
