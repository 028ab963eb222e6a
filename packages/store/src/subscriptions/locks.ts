import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "@weave-outbox/core";
import type { Database, Transaction } from "../database.ts";
import { databaseError, isLockFailure } from "../failures.ts";
import { run } from "../statements.ts";

const giveUpAfterMs = 5_000;
const firstWaitMs = 20;
const longestWaitMs = 200;

/**
 * Runs a transaction again, from the start, for as long as it fails to get a lock or loses a race. Its waits are far shorter
 * than PostgreSQL's deadlock check, so in a tangle with an application's transaction it is never the
 * application that is aborted.
 */
export async function retryingLocks<Result>(
  db: Database,
  tenantId: string,
  work: (tx: Transaction) => Promise<Result>,
): Promise<Result> {
  const giveUpAt = performance.now() + giveUpAfterMs;
  for (let waitMs = firstWaitMs; performance.now() < giveUpAt; waitMs = Math.min(2 * waitMs, longestWaitMs)) {
    try {
      return await db.transaction(tenantId, work, { lockTimeoutMs: waitMs });
    } catch (error) {
      // After a unique violation, the next try finds what someone else has just made.
      if (!isLockFailure(error) && databaseError(error)?.code !== "23505") throw error;
      await sleep(waitMs * (1 + 2 * Math.random()));
    }
  }
  throw new Problem(
    "WV-UNAVAILABLE",
    "Another transaction is changing this project, and has not ended. Try again.",
  );
}

/** Makes changes to these projects' subscriptions take turns. No emit takes this lock. */
export async function lockProjects(tx: Transaction, tenantId: string, projectIds: string[]): Promise<void> {
  await run(tx, "select weave.lock_projects($1, $2)", [tenantId, projectIds]);
}

/** Waits for changes that have raised a built-in event in the project, and keeps new ones waiting. */
export async function takeFanOutLock(tx: Transaction, projectId: string): Promise<void> {
  await run(tx, "select pg_advisory_xact_lock(weave.fan_out_lock($1))", [projectId]);
}
