import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { isPooled } from "../connecting/pooler.ts";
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
      // The shared session would pass hints to whichever client has it.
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
