import { TLSSocket } from "node:tls";
import type { Pool } from "./pool.ts";

/** `unverified` is encrypted, but to whoever answers. `authority` does not check the server's name. */
export type Encryption = "none" | "unverified" | "authority" | "verified";

/** Asks our end of the connection, since the server's end may be a pooler's. */
export async function readEncryption(pool: Pool): Promise<Encryption> {
  const client = await pool.connect();
  const { connection, ssl } = client;
  client.release();
  if (!(connection.stream instanceof TLSSocket)) return "none";
  const { rejectUnauthorized, checkServerIdentity } = Object(ssl);
  if (rejectUnauthorized === false) return "unverified";
  return checkServerIdentity ? "authority" : "verified";
}
