import { Connection, type Holder } from "./connection.ts";
import { IdleLimits, recentForMs } from "./idle-limits.ts";
import type { OutgoingRequest } from "./request.ts";

export interface PoolLimits {
  maxConnections: number;
  maxIdle: number;
}

/** What an exchange found out about a connection that can be used again. */
export interface Reusable {
  /** The idle limit that the receiver announced. */
  keepAliveMs: number | undefined;
}

/** The connections that have one key. */
interface Group {
  /** Most recently used last. */
  readonly idle: Connection[];
  size: number;
  unanswered: number;
}

// A burst's other connections are closed within seconds, since each may cost its receiver a thread.
const keptLongPerGroup = 8;

/** Reuses connections, most recent first, and bounds how many there are across all origins. */
export class ConnectionPool implements Holder {
  readonly #limits: PoolLimits;
  readonly #idleLimits = new IdleLimits();
  readonly #groups = new Map<string, Group>();
  /** Longest idle first. */
  readonly #idle = new Set<Connection>();
  #size = 0;

  constructor(limits: PoolLimits) {
    this.#limits = limits;
  }

  get origins(): number {
    return this.#groups.size;
  }

  takeIdle(key: string, request: OutgoingRequest): Connection | undefined {
    const connection = this.#groups.get(key)?.idle.at(-1);
    if (!connection || !this.suits(connection, request)) return undefined;
    this.#wake(connection);
    return connection;
  }

  /** Whether a request may be written now on a connection that has been idle. */
  suits({ origin, idleSince, recentForMs }: Connection, { reuse = "recent" }: OutgoingRequest): boolean {
    const idleMs = performance.now() - idleSince;
    if (reuse === "recent") return idleMs < recentForMs;
    return reuse === "any" && !this.#idleLimits.isAboutToClose(origin, idleMs);
  }

  /** A connection that is yet to be opened, or nothing if as many as the process may have are all in use. */
  create(key: string, origin: string): Connection | undefined {
    if (this.#size >= this.#limits.maxConnections && !this.#discardLongestIdle()) return undefined;
    const group = this.#groups.get(key) ?? { idle: [], size: 0, unanswered: 0 };
    this.#groups.set(key, group);
    group.size++;
    group.unanswered++;
    this.#size++;
    return new Connection(key, origin);
  }

  keep(connection: Connection, { reuse = "recent" }: OutgoingRequest, { keepAliveMs }: Reusable): void {
    const group = this.#groupOf(connection);
    if (connection.isNew) group.unanswered--;
    connection.isNew = false;
    connection.idleSince = performance.now();
    connection.recentForMs = recentForMs(keepAliveMs);
    // A server that handles one connection at a time gets to the unanswered ones only when this one closes.
    const keepsLong = reuse !== "recent" && group.unanswered === 0 && group.idle.length < keptLongPerGroup;
    const keepMs = keepsLong
      ? this.#idleLimits.keepForMs(connection.origin, keepAliveMs)
      : connection.recentForMs;
    connection.idleUntil = connection.idleSince + keepMs;
    this.#rest(connection, keepMs);
  }

  /** Takes back an idle connection on which nothing was written after all. */
  putBack(connection: Connection): void {
    this.#rest(connection, Math.floor(connection.idleUntil - performance.now()));
  }

  discard(connection: Connection): void {
    const group = this.#groupOf(connection);
    if (this.#idle.has(connection)) this.#wake(connection);
    if (connection.isNew) group.unanswered--;
    if (--group.size === 0) this.#groups.delete(connection.key);
    this.#size--;
    connection.close();
  }

  /** Discards a connection that had been idle until `usedAt`, and then brought no response. */
  discardUnanswered(connection: Connection, usedAt: number): void {
    this.#idleLimits.noteUnanswered(connection.origin, usedAt - connection.idleSince);
    this.discard(connection);
  }

  /** Bytes that nobody asked for would be taken for the next request's answer. */
  onData(connection: Connection): void {
    this.onLost(connection);
  }

  onLost(connection: Connection): void {
    this.#idleLimits.noteClosed(connection.origin, performance.now() - connection.idleSince);
    this.discard(connection);
  }

  close(): void {
    for (const connection of this.#idle) this.discard(connection);
  }

  #rest(connection: Connection, forMs: number): void {
    connection.holder = this;
    this.#groupOf(connection).idle.push(connection);
    this.#idle.add(connection);
    if (forMs <= 0) this.discard(connection);
    else connection.expireAfter(forMs, this.#expire);
    if (this.#idle.size > this.#limits.maxIdle) this.#discardLongestIdle();
  }

  readonly #expire = (connection: Connection): void => {
    if (this.#idle.has(connection)) this.discard(connection);
  };

  #discardLongestIdle(): boolean {
    const [oldest] = this.#idle;
    if (oldest) this.discard(oldest);
    return oldest !== undefined;
  }

  #wake(connection: Connection): void {
    const { idle } = this.#groupOf(connection);
    if (idle.at(-1) === connection) idle.pop();
    else idle.splice(idle.indexOf(connection), 1);
    this.#idle.delete(connection);
  }

  #groupOf({ key }: Connection): Group {
    const group = this.#groups.get(key);
    if (!group) throw new Error("The connection has already been discarded.");
    return group;
  }
}
