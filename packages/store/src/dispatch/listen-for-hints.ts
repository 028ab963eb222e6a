import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { type Database, readyChannel } from "../database.ts";
import { parseHints, type SubscriptionKey } from "./subscription-key.ts";

const reconnectMs = 1_000;

/**
 * Passes on wake-up hints until stopped, on one of the pool's connections. An empty list means that there
 * is work somewhere. Faults are not reported: hints are optional, and the poll reports the same outage.
 */
export async function listenForHints(
  db: Database,
  onHints: (subscriptions: SubscriptionKey[]) => void,
  stop: AbortSignal,
): Promise<void> {
  while (!stop.aborted) {
    const client = await db.pool.connect().catch(() => null);
    try {
      if (!client) continue;
      if (await isPooled(client)) return;
      client.on("notification", ({ payload = "" }) => onHints(parseHints(payload.split(","))));
      await Promise.all([once(client, "end", { signal: stop }), client.query(`listen ${readyChannel}`)]);
    } catch {
      // Reconnect below.
    } finally {
      client?.release(true);
      await sleep(reconnectMs, undefined, { signal: stop }).catch(() => {});
    }
  }
}

/**
 * A pooler makes up the process id that it announces. Listening through one would leave the subscription
 * on a shared server connection, which then passes hints to whichever client has it.
 */
async function isPooled(client: pg.PoolClient & { processID?: number }): Promise<boolean> {
  const { rows } = await client.query("select pg_backend_pid() as pid");
  return rows[0].pid !== client.processID;
}
