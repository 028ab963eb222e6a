import type { FormatName } from "../wire/index.ts";

/** One attempt more than there are delays, at exactly these delays. */
export interface FixedSchedule {
  delays_seconds: number[];
}

export interface ExponentialBackoff {
  initial_seconds: number;
  factor: number;
  ceiling_seconds: number;
  give_up_seconds: number;
}

export type RetryPolicy = FixedSchedule | ExponentialBackoff;

export const defaultBackoff: ExponentialBackoff = {
  initial_seconds: 5,
  factor: 2,
  ceiling_seconds: 3_600,
  give_up_seconds: 3 * 86_400,
};

const jitter = 0.2;

export function defaultRetryPolicy(format: FormatName): RetryPolicy {
  return format === "weave" ? { delays_seconds: [5, 30] } : defaultBackoff;
}

/** Null when time, not a count, ends the retries. */
export function attemptLimit(policy: RetryPolicy): number | null {
  return "delays_seconds" in policy ? policy.delays_seconds.length + 1 : null;
}

/** The wait after `attempts` failures. `random` is in [0, 1). */
export function retryDelayMs(
  policy: RetryPolicy,
  attempts: number,
  random: number,
  retryAfterMs = 0,
): number {
  if ("delays_seconds" in policy) return (policy.delays_seconds[attempts - 1] ?? 0) * 1000;
  const ceilingMs = policy.ceiling_seconds * 1000;
  const backoffMs = policy.initial_seconds * 1000 * policy.factor ** (attempts - 1);
  // Jitter only adds, so it never undercuts Retry-After; near the ceiling it starts lower to keep its spread.
  const earliestMs = Math.max(Math.min(backoffMs, ceilingMs / (1 + jitter)), retryAfterMs);
  return Math.min(earliestMs * (1 + jitter * random), ceilingMs);
}

/** Reads a Retry-After header, in seconds or as an HTTP date. Anything else asks for no wait. */
export function parseRetryAfterMs(header: string, nowMs: number): number {
  const value = header.trim();
  if (/^\d+$/.test(value)) return Number(value) * 1000;
  // Date.parse alone takes "-1" for a year. Every HTTP date starts with its weekday, and is in GMT.
  if (!/^(Mon|Tue|Wed|Thu|Fri|Sat|Sun)/.test(value)) return 0;
  return Math.max(0, Date.parse(`${value.replace(/ GMT$/, "")} GMT`) - nowMs) || 0;
}
