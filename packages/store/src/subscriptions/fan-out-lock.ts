import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "@weave-outbox/core";
import type { Database, Transaction } from "../database.ts";
import { isLockFailure } from "../failures.ts";
import { run } from "../statements.ts";

const giveUpAfterMs = 5_000;
const firstWaitMs = 20;
const longestWaitMs = 200;

/**
 * Takes the project's fan-out lock, which emitters share, until the transaction ends. Emitters queue
 * behind a waiter, so it waits only briefly: use it inside `retryingLocks`.
 */
export type TakeFanOutLock = (projectId: string) => Promise<void>;

/** Runs a transaction again, from the start, for as long as it fails to get a lock. */
export async function retryingLocks<Result>(
  db: Database,
  tenantId: string,
  work: (tx: Transaction, takeFanOutLock: TakeFanOutLock) => Promise<Result>,
): Promise<Result> {
  const giveUpAt = performance.now() + giveUpAfterMs;
  for (let waitMs = firstWaitMs; performance.now() < giveUpAt; waitMs = Math.min(2 * waitMs, longestWaitMs)) {
    try {
      return await db.transaction(
        tenantId,
        (tx) =>
          work(tx, async (projectId) => {
            await run(tx, "select pg_advisory_xact_lock(weave.fan_out_lock($1))", [projectId]);
          }),
        { lockTimeoutMs: waitMs },
      );
    } catch (error) {
      if (!isLockFailure(error)) throw error;
      await sleep(waitMs * (1 + 2 * Math.random()));
    }
  }
  throw new Problem(
    "WV-UNAVAILABLE",
    "A long transaction is emitting to this project. Try again once it has ended.",
  );
}

export async function shareFanOutLock(tx: Transaction, projectId: string): Promise<void> {
  await run(tx, "select pg_advisory_xact_lock_shared(weave.fan_out_lock($1))", [projectId]);
}
