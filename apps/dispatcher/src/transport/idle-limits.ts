import { LRUCache } from "lru-cache";

/** Just under the minute after which most load balancers close an idle connection. */
const longestKeepMs = 55_000;
/** A request and the receiver's close can cross on the wire for one round trip. This covers a slow one. */
const marginMs = 700;
const longestRecentMs = 4_000;
const originsRemembered = 20_000;
const forgetfulForMs = 600_000;

/** How long a connection counts as recent: under a one-second idle limit, or well under the announced one. */
export function recentForMs(announcedMs: number | undefined): number {
  return announcedMs === undefined ? marginMs : Math.min(announcedMs - marginMs, longestRecentMs);
}

/**
 * Learns when each origin closes idle connections, so that no request is sent at just that moment. A
 * connection is passed over then, not closed: if it lives on, the lesson came from a restart and is dropped.
 */
export class IdleLimits {
  readonly #closesAfterMs = new LRUCache<string, number>({ max: originsRemembered });
  readonly #forgetsAfterMs = new LRUCache<string, number>({ max: originsRemembered, ttl: forgetfulForMs });

  /** How long to keep a connection for requests that can be repeated. */
  keepForMs(origin: string, announcedMs = Infinity): number {
    const limitMs = Math.min(announcedMs, this.#forgetsAfterMs.get(origin) ?? Infinity);
    return Math.min(limitMs - marginMs, longestKeepMs);
  }

  noteClosed(origin: string, idleMs: number): void {
    this.#closesAfterMs.set(origin, idleMs);
  }

  /** A request got no response on a connection that looked open. Some firewalls forget one without a word. */
  noteUnanswered(origin: string, idleMs: number): void {
    if (idleMs > 2 * marginMs) this.#forgetsAfterMs.set(origin, idleMs);
  }

  isAboutToClose(origin: string, idleMs: number): boolean {
    const limitMs = this.#closesAfterMs.get(origin);
    if (limitMs === undefined) return false;
    if (idleMs <= limitMs + marginMs) return idleMs >= Math.max(limitMs - marginMs, limitMs / 2);
    this.#closesAfterMs.delete(origin);
    return false;
  }
}
