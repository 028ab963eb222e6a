import { Problem } from "@weave-outbox/core";
import { type Revision, retryingLocks, type Transaction } from "@weave-outbox/store";
import type { Call } from "../call.ts";
import { afterSave } from "./save-revision.ts";

export type BulkCall = Call<Call["scope"], { dry_run: boolean }>;

/** Thrown to roll a dry run back, so that it meets every check that the real one would. */
class DryRunEnd extends Error {}

/** Saves one subscription in a transaction of its own. Answers why not, if it is refused. */
export async function trySave(
  call: BulkCall,
  save: (tx: Transaction) => Promise<Revision | null>,
): Promise<string | null> {
  try {
    const saved = await retryingLocks(call.services.db, call.scope.tenantId, async (tx) => {
      const revision = await save(tx);
      if (call.input.dry_run) throw new DryRunEnd();
      return revision;
    });
    if (saved) await afterSave(call, saved);
    return null;
  } catch (error) {
    if (error instanceof Problem) return error.message;
    if (error instanceof DryRunEnd) return null;
    throw error;
  }
}
