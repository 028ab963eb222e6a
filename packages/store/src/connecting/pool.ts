import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { ConnectionError } from "./connection-error.ts";
import { waysToConnect } from "./ssl-mode.ts";

type Failure = NodeJS.ErrnoException;

/** Every connection to PostgreSQL comes from one of these, so a URL means the same to every command. */
export class Pool {
  readonly #pool: pg.Pool;
  readonly #sockets = new Set<Socket>();
  readonly #ways: [string, string?];

  constructor(url: string, config: pg.PoolConfig, onError: (error: Error) => void = () => {}) {
    this.#ways = waysToConnect(url);
    this.#pool = new pg.Pool({ ...config, connectionString: this.#ways[0] });
    this.#pool.on("error", onError);
    // A broken connection also fails its running statement, which is where the error is handled.
    this.#pool.on("connect", (client) => client.on("error", () => {}));
    this.#pool.on("connect", (client) => {
      const socket = client.connection.stream as Socket;
      this.#sockets.add(socket.once("close", () => this.#sockets.delete(socket)));
    });
    // The way that worked is kept only while connections last: a restarted server may have gained TLS.
    this.#pool.on("remove", () => {
      if (this.#pool.totalCount === 0) this.#switchTo(this.#ways[0]);
    });
  }

  get ending(): boolean {
    return this.#pool.ending;
  }

  get use(): { inUse: number; idle: number; waiting: number } {
    const { totalCount, idleCount, waitingCount } = this.#pool;
    return { inUse: totalCount - idleCount, idle: idleCount, waiting: waitingCount };
  }

  /** Rejects with a ConnectionError. */
  async connect(): Promise<pg.PoolClient> {
    const tried = this.#pool.options.connectionString;
    try {
      return await this.#pool.connect();
    } catch (error) {
      const other = this.#ways.find((way) => way !== tried);
      if (!other || !otherWayMayWork(error as Failure)) throw new ConnectionError(error as Failure);
      return this.#connectAnotherWay(other, error as Failure);
    }
  }

  end(): Promise<void> {
    return this.#pool.end();
  }

  /** Ends the pool so that it cannot keep the process alive, even if the server never answers again. */
  async endWithin(ms: number): Promise<void> {
    const ended = await Promise.race([this.end().then(() => true), sleep(ms, false, { ref: false })]);
    for (const socket of this.#sockets) {
      if (ended) socket.unref();
      else socket.destroy();
    }
  }

  async #connectAnotherWay(way: string, first: Failure): Promise<pg.PoolClient> {
    this.#switchTo(way);
    try {
      return await this.#pool.connect();
    } catch (error) {
      this.#switchTo(this.#ways[0]);
      const second = error as Failure;
      throw new ConnectionError(progress(second) > progress(first) ? second : first);
    }
  }

  #switchTo(way: string): void {
    this.#pool.options.connectionString = way;
  }
}

/** One session of its own. The caller ends it. */
export function openSession(url: string): Promise<pg.Client> {
  return new Pool(url, { max: 1, connectionTimeoutMillis: 10_000 }).connect();
}

const tlsFailed = ({ code = "", message }: Failure): boolean =>
  code.startsWith("ERR_SSL") || message.includes("does not support SSL");

// PgBouncer refuses a plain connection with 08P01.
const otherWayMayWork = (error: Failure): boolean =>
  tlsFailed(error) || ["28000", "08P01"].includes(error.code ?? "");

/** Of two failures, the one that got further names the real cause. */
function progress(error: Failure): number {
  if (tlsFailed(error)) return 0;
  return /pg_hba\.conf|SSL required/.test(error.message) ? 1 : 2;
}
