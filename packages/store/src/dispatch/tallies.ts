import type { Database } from "../database.ts";
import { column, scopeColumns } from "./columns.ts";
import type { SubscriptionKey } from "./subscription-key.ts";

export interface Tally {
  subscription: SubscriptionKey;
  acknowledged: number;
  failed: number;
  totalDurationMs: number;
}

export async function addTallies(db: Database, tallies: Tally[]): Promise<void> {
  await db.query("select weave.add_tallies($1, $2, $3, $4, $5, $6)", [
    ...scopeColumns(tallies, (tally) => tally.subscription),
    column(tallies, (tally) => tally.subscription.subscriptionId),
    column(tallies, (tally) => tally.acknowledged),
    column(tallies, (tally) => tally.failed),
    column(tallies, (tally) => tally.totalDurationMs),
  ]);
}

export async function pruneTallies(db: Database, olderThanDays: number): Promise<void> {
  await db.query("select weave.prune_tallies($1)", [olderThanDays]);
}
