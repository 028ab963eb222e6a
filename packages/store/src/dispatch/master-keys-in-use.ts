import type { Database } from "../database.ts";

export async function masterKeysInUse(db: Database): Promise<string[]> {
  const rows = await db.query<{ id: string }>("select id from weave.master_keys_in_use() as id");
  return rows.map(({ id }) => id);
}
