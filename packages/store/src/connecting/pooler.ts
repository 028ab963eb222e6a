import type { Socket } from "node:net";
import type pg from "pg";

/** Whether the connection leads through a pooler, which makes up the process id that it announces. */
export async function isPooled(client: pg.PoolClient & { processID?: number }): Promise<boolean> {
  const { rows } = await client.query("select pg_backend_pid() as pid");
  return rows[0].pid !== client.processID;
}

/**
 * Whether no other client can share this connection's session, so that a role may be left in it. PGlite shares
 * one session under its true process id, so the server must also see our own socket.
 */
export async function hasOwnSession(client: pg.PoolClient): Promise<boolean> {
  const { localPort = null } = client.connection.stream as Socket;
  const { rows } = await client.query("select inet_client_port() as port");
  return rows[0].port === localPort && !(await isPooled(client));
}
