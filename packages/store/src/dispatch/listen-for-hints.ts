import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type Database, readyChannel } from "../database.ts";
import { type DestinationKey, parseHints } from "./destination-key.ts";

const reconnectMs = 1_000;

/**
 * Passes on wake-up hints until stopped, on one of the pool's connections. An empty list means that there
 * is work somewhere. Faults are not reported: hints are optional, and the poll reports the same outage.
 */
export async function listenForHints(
  db: Database,
  onHints: (destinations: DestinationKey[]) => void,
  stop: AbortSignal,
): Promise<void> {
  while (!stop.aborted) {
    const client = await db.pool.connect().catch(() => null);
    try {
      if (!client) continue;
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
