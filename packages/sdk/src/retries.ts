import { WeaveApiError, WeaveTransportError } from "./errors.ts";
import { exchange } from "./exchange.ts";
import type { ClientOptions } from "./options.ts";
import type { ApiRequest } from "./request.ts";

const passingStatuses = new Set([429, 502, 503, 504]);
const firstWaitMs = 200;
const longestBackoffMs = 5_000;
const longestRetryAfterMs = 60_000;

export async function exchangeWithRetries(options: ClientOptions, request: ApiRequest): Promise<unknown> {
  const maxRetries = request.repeatable ? (options.maxRetries ?? 3) : 0;
  for (let retries = 0; ; retries++) {
    try {
      return await exchange(options, request);
    } catch (error) {
      if (retries >= maxRetries || !mayPass(error)) throw error;
      const backoffMs = Math.min(firstWaitMs * 2 ** retries, longestBackoffMs) * (0.5 + Math.random() / 2);
      await wait((error.retryAfterMs ?? 0) + backoffMs, options.signal);
    }
  }
}

function mayPass(error: unknown): error is WeaveApiError | WeaveTransportError {
  return (
    (error instanceof WeaveApiError || error instanceof WeaveTransportError) &&
    (error.status === undefined || passingStatuses.has(error.status)) &&
    (error.retryAfterMs ?? 0) <= longestRetryAfterMs
  );
}

// Not node:timers/promises, so that the client also runs in browsers and edge runtimes.
function wait(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, ms);
    signal?.addEventListener("abort", abort, { once: true });
  });
}
