import type { Database } from "../database.ts";
import { only } from "../statements.ts";

/** Rows removed, by table. */
export type Removed = Record<string, number>;

export interface RetentionBatch {
  removed: Removed;
  /** Set by the batch that ends a pass. `skipped` counts old events that are still needed. */
  totals: Record<"events" | "deliveries" | "attempts" | "skipped", number> | null;
}

export interface PurgeBatch {
  removed: Removed;
  /** Set by the batch that finds its scope empty. */
  emptied: { tenant_id: string; project_id: string; environment_id: string | null } | null;
}

export interface Disabled {
  environment_id: string;
  name: string;
  cause: "failing" | "gone";
}

// A batch that waits for one flow holds others, and their deliveries wait with it.
const options = { lockTimeoutMs: 500 };

/** Returns nothing when there is no work for this replica. */
export async function expireEvents(
  db: Database,
  days: number,
  limit: number,
): Promise<RetentionBatch | undefined> {
  const [batch] = await db.query<RetentionBatch>(
    "select * from weave.expire_events($1, $2)",
    [days, limit],
    options,
  );
  return batch;
}

/** Returns nothing when there is no work for this replica. */
export async function purgeDeleted(db: Database, limit: number): Promise<PurgeBatch | undefined> {
  return (await db.query<PurgeBatch>("select * from weave.purge_deleted($1)", [limit], options))[0];
}

/** Parks or unblocks one batch of a backlog that a change left behind. Returns whether there was one. */
export async function tidyBacklog(db: Database): Promise<boolean> {
  return only(await db.query<{ tidied: boolean }>("select weave.tidy_backlog() as tidied", [], options))
    .tidied;
}

/** Disables one subscription that has failed for its `disable_after_days`, if there is one. */
export async function disableAbandoned(db: Database): Promise<Disabled | undefined> {
  return (await db.query<Disabled>("select * from weave.disable_abandoned()", [], options))[0];
}
