import { setTimeout as sleep } from "node:timers/promises";
import type { WeaveOptions } from "@weave-outbox/server";
import { startDispatcherAlone } from "@weave-outbox/server/dispatcher-alone";
import { countDueWork, Database } from "@weave-outbox/store";

export interface DeliverOptions {
  /** How long to wait before it throws. Default: 30,000. */
  timeoutMs?: number;
}

const lookEveryMs = 10;

/**
 * Runs a dispatcher until nothing is due and every result is recorded. None runs between two calls, so a test
 * decides when sending happens.
 */
export async function deliverDue(
  options: WeaveOptions,
  { timeoutMs = 30_000 }: DeliverOptions,
  stopped: AbortSignal,
): Promise<void> {
  const giveUpAt = performance.now() + timeoutMs;
  const { dispatcher, settings } = await startDispatcherAlone({ dispatchPollMs: 100, ...options });
  const url = settings.schedulerDatabaseUrl ?? settings.databaseUrl;
  const db = new Database({ url, role: "dispatcher", poolSize: 1 });
  try {
    for (;;) {
      stopped.throwIfAborted();
      const { waiting, sending } = await countDueWork(db);
      if (waiting + sending === 0) return;
      if (performance.now() > giveUpAt) {
        throw new Error(
          `Delivery was not finished after ${timeoutMs} ms: ${sending} in flight and ${waiting} waiting. Look for a receiver that does not answer or a low rate limit, or raise timeoutMs.`,
        );
      }
      await sleep(lookEveryMs);
    }
  } finally {
    // Sends are still in flight only after a time-out or a stop, when nobody waits for them.
    await Promise.all([dispatcher.stop(AbortSignal.abort()), db.close()]);
  }
}
