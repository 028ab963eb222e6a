import type pg from "pg";

/**
 * Whether other clients share this connection's server session, so that nothing may be left in it. A pooler
 * makes up the process id that it announces.
 */
export async function isPooled(client: pg.PoolClient & { processID?: number }): Promise<boolean> {
  const { rows } = await client.query("select pg_backend_pid() as pid");
  return rows[0].pid !== client.processID;
}
