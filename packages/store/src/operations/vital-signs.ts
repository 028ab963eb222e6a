import type { Database } from "../database.ts";
import { only } from "../statements.ts";

/** The state of the whole installation. docs/metrics.md defines each figure. */
export interface VitalSigns {
  backlog: number;
  oldestDueSeconds: number;
  openIncidents: number;
  subscriptions: Record<"failing" | "breaker_open" | "paused", number>;
  dispatchPaused: boolean;
  dispatchersAlive: number;
  queueDeadRows: number;
  /** Seconds open, by virtual transaction id. Null where PostgreSQL hides it. */
  openTransactions: Record<string, number | null>;
}

export async function readVitalSigns(db: Database): Promise<VitalSigns> {
  return only(await db.query<{ signs: VitalSigns }>("select weave.vital_signs() as signs")).signs;
}

/** Counts this dispatcher as alive for so long. Zero signs it off. */
export async function beat(
  db: Database,
  dispatcherId: string,
  aliveForMs: number,
  isStarting = false,
): Promise<void> {
  await db.query("select weave.beat($1, $2, $3)", [dispatcherId, aliveForMs, isStarting]);
}
