import { eventually } from "../harness/index.ts";

/** Waits until some statement is waiting for the client's transaction. */
export const untilBlockedBy = (db, client) =>
  eventually(async () => {
    const blocked = await db.sql("select from pg_locks where $1 = any (pg_blocking_pids(pid))", [
      client.processID,
    ]);
    return blocked.length > 0;
  });

/** The rows that hold a customer's data, counted by table. Empty tables are left out. */
export async function rowsOf(db, column, id) {
  const kept = ["environments", "principals", "grants", "audit_records", "purges"];
  const tables = await db.sql(
    `select relname from pg_class c join pg_attribute on attrelid = c.oid
     where relnamespace = 'weave'::regnamespace and relkind = 'r' and attname = $1 and relname <> all ($2)`,
    [column, kept],
  );
  const counts = {};
  for (const { relname } of tables) {
    const [{ count }] = await db.sql(`select count(*)::integer from weave.${relname} where ${column} = $1`, [
      id,
    ]);
    if (count > 0) counts[relname] = count;
  }
  return counts;
}
