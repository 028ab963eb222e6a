import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { exchange } from "./exchange.ts";

const runs = { seed: 1, numRuns: 200 };

async function waitAskedBy(header: string): Promise<number | undefined> {
  const fetch = async () => new Response("", { status: 503, headers: { "retry-after": header } });
  const failure = await exchange({ baseUrl: "http://api", fetch }, { url: "http://api/" }).catch(
    (error) => error,
  );
  expect(failure.status).toBe(503);
  return failure.retryAfterMs;
}

test("Retry-After in seconds or as a date is the wait, and the past is none", async () => {
  vi.setSystemTime(Date.UTC(2026, 9, 20));
  onTestFinished(() => void vi.useRealTimers());
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: -1e6, max: 1e6 }), async (seconds) => {
      for (const header of [`${seconds}`, new Date(Date.now() + seconds * 1000).toUTCString()]) {
        expect(await waitAskedBy(header), header).toBe(seconds < 0 ? undefined : seconds * 1000);
      }
    }),
    runs,
  );
});
