import { setMaxListeners } from "node:events";
import type { Socket } from "node:net";
import { Client } from "undici";
import { ConnectFailure, type GuardedConnector } from "./guarded-connector.ts";

// Sending on a socket that the receiver is just closing would burn an attempt, so idle ones retire early:
// before a one-second idle limit, or well before the limit that the receiver announces.
const keepAlive = { keepAliveTimeout: 700, keepAliveTimeoutThreshold: 700, keepAliveMaxTimeout: 4_000 };

// Made once, since a stack trace costs more than closing a socket does.
const closed = new Error("The connection was closed.");

/** One socket to one origin, lent to one request at a time. */
export class Connection {
  readonly origin: string;
  readonly client: Client;
  /** It has yet to bring an answer. */
  isNew = true;
  /** Awaited after a socket opens and before the borrower's request is written to it. */
  onOpened: (() => Promise<void>) | undefined;
  readonly #closing = new AbortController();

  constructor(origin: string, connector: GuardedConnector) {
    this.origin = origin;
    setMaxListeners(0, this.#closing.signal);
    this.client = new Client(origin, {
      ...keepAlive,
      headersTimeout: 0,
      bodyTimeout: 0,
      connect: (_options, callback) => {
        this.#open(connector).then(
          (socket) => callback(null, socket),
          (error) => callback(error, null),
        );
      },
    });
  }

  close(): void {
    this.#closing.abort(closed);
    this.client.destroy(closed, () => {});
  }

  async #open(connector: GuardedConnector): Promise<Socket> {
    const socket = await connector.connect(new URL(this.origin), this.#closing.signal);
    await this.onOpened?.();
    if (socket.destroyed) throw new ConnectFailure("reset");
    // undici answers bytes that come before the request by dialling again, without limit.
    if (socket.readableLength > 0) {
      socket.destroy();
      throw new ConnectFailure("protocol");
    }
    return socket;
  }
}

/** Reuses connections, most recent first, and keeps a bounded number idle across all origins. */
export class ConnectionPool {
  readonly #connector: GuardedConnector;
  readonly #maxIdle: number;
  readonly #idleByOrigin = new Map<string, Connection[]>();
  /** Longest idle first. */
  readonly #idle = new Set<Connection>();

  constructor(connector: GuardedConnector, maxIdle: number) {
    this.#connector = connector;
    this.#maxIdle = maxIdle;
  }

  get idleOrigins(): number {
    return this.#idleByOrigin.size;
  }

  hasIdle(origin: string): boolean {
    return this.#idleByOrigin.has(origin);
  }

  borrow(origin: string): Connection {
    const idle = this.#idleByOrigin.get(origin)?.at(-1);
    if (idle) {
      this.#forget(idle);
      return idle;
    }
    const connection = new Connection(origin, this.#connector);
    connection.client.on("disconnect", () => this.#retire(connection));
    return connection;
  }

  giveBack(connection: Connection): void {
    connection.onOpened = undefined;
    connection.isNew = false;
    const siblings = this.#idleByOrigin.get(connection.origin);
    if (siblings) siblings.push(connection);
    else this.#idleByOrigin.set(connection.origin, [connection]);
    this.#idle.add(connection);
    if (this.#idle.size > this.#maxIdle) {
      const [oldest = connection] = this.#idle;
      this.#retire(oldest);
    }
  }

  close(): void {
    for (const connection of this.#idle) this.#retire(connection);
  }

  #retire(connection: Connection): void {
    if (!this.#idle.has(connection)) return;
    this.#forget(connection);
    connection.close();
  }

  #forget(connection: Connection): void {
    this.#idle.delete(connection);
    const siblings = this.#idleByOrigin.get(connection.origin) ?? [];
    siblings.splice(siblings.lastIndexOf(connection), 1);
    if (siblings.length === 0) this.#idleByOrigin.delete(connection.origin);
  }
}
