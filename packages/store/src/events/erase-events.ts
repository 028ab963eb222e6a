import type { Transaction } from "../database.ts";
import { only, run } from "../statements.ts";

/** Removes application events with their deliveries, and returns how many were still there. */
export async function eraseEvents(tx: Transaction, tenantId: string, ids: string[]): Promise<number> {
  return only(await run<{ count: number }>(tx, "select weave.erase_events($1, $2) as count", [tenantId, ids]))
    .count;
}
