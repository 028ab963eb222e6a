import type { Database } from "../database.ts";

/** Deliveries that could be sent now, and those that are leased. */
export interface DueWork {
  waiting: number;
  sending: number;
}

export async function countDueWork(db: Database): Promise<DueWork> {
  const [work] = await db.query<DueWork>("select * from weave.due_work()");
  return work as DueWork;
}
