import { drizzle, type NodePgDatabase } from "drizzle-orm/node-postgres";
import pg from "pg";
import { Pool } from "./connecting/pool.ts";
import { hasOwnSession } from "./connecting/pooler.ts";
import { isOutage, isReadOnly, isStalePlan } from "./failures.ts";

export type DatabaseRole = "api" | "dispatcher" | "owner";
export type Transaction = NodePgDatabase & { $client: pg.PoolClient };

export interface DatabaseOptions {
  url: string;
  role: DatabaseRole;
  poolSize?: number;
  /** Called when an idle connection breaks. The pool replaces it. */
  onError?: (error: Error) => void;
}

export interface StatementOptions {
  /** The tenant whose rows row-level security shows. */
  tenantId?: string;
  lockTimeoutMs?: number;
}

/** The channel of wake-up hints. A payload is `tenant/environment/subscription` ids, joined by commas. */
export const readyChannel = "weave_ready";

const hintsPerNotification = 64;
const connectTimeoutMs = 5_000;
const defaultLockTimeoutMs = 5_000;
// A connection that a network fault has silenced would otherwise hold its caller for ever.
const silenceTimeoutMs = 30_000;
// The same from the server's side: a frozen or vanished process would keep its locks, whether it stopped
// between two statements or while reading a large answer.
const abandonedAfterMs = 10_000;

/**
 * A pool whose every statement runs as one restricted role. Role and tenant are set for one transaction at a
 * time, so it works through a transaction pooler. Only `call` leaves anything in a session, and never a shared one.
 */
export class Database {
  readonly pool: Pool;
  readonly #role: DatabaseRole;
  /** For each connection that has made a call, whether its session is ours alone, and set up. */
  readonly #ownSessions = new WeakMap<pg.PoolClient, boolean>();

  constructor({ url, role, poolSize = 10, onError }: DatabaseOptions) {
    this.#role = role;
    const config = {
      application_name: `weave-${role}`,
      max: poolSize,
      pipeline: true,
      keepAlive: true,
      // The system would wait two hours, and the connection that listens for hints sends nothing else.
      keepAliveInitialDelayMillis: silenceTimeoutMs,
      idleTimeoutMillis: 60_000,
      connectionTimeoutMillis: connectTimeoutMs,
      query_timeout: role === "owner" ? undefined : silenceTimeoutMs,
    };
    this.pool = new Pool(url, config, onError);
  }

  /** Runs one statement in a transaction of its own, in one round trip. Resolves only after the commit. */
  async query<Row extends pg.QueryResultRow>(
    text: string,
    values: unknown[] = [],
    options: StatementOptions = {},
  ): Promise<Row[]> {
    return this.#runAlone(await this.pool.connect(), text, values, options);
  }

  /**
   * `query` for a function that every event passes through. In light traffic, setting up a transaction and
   * planning the call cost nearly as much as the function, so a session of our own does both once.
   */
  async call<Row extends pg.QueryResultRow>(name: string, text: string, values: unknown[]): Promise<Row[]> {
    const client = await this.pool.connect();
    try {
      if (this.#ownSessions.get(client) ?? (await this.#takeSession(client))) {
        const { rows } = await client.query<Row>({ name, text, values });
        client.release();
        return rows;
      }
    } catch (error) {
      client.release(!(error instanceof pg.DatabaseError) || isOutage(error) || isStalePlan(error));
      throw error;
    }
    return this.#runAlone(client, text, values, {});
  }

  async transaction<Result>(
    tenantId: string,
    work: (tx: Transaction) => Promise<Result>,
    options: Omit<StatementOptions, "tenantId"> = {},
  ): Promise<Result> {
    const client = await this.pool.connect();
    let reusable = true;
    try {
      await client.query(this.#begin({ ...options, tenantId }));
      const result = await work(drizzle(client));
      const { command } = await client.query("commit");
      if (command !== "COMMIT") throw new Error("The transaction was rolled back by an earlier error.");
      return result;
    } catch (error) {
      reusable = !isReadOnly(error);
      await client.query("rollback").catch(() => {
        reusable = false;
      });
      throw error;
    } finally {
      client.release(!reusable);
    }
  }

  /**
   * Wakes dispatchers after a commit. With no hints, or too many, they search for the work themselves.
   * It never fails: the poll finds whatever a lost hint would have named.
   */
  async notify(hints: Iterable<string> = []): Promise<void> {
    const distinct = [...new Set(hints)];
    const payload = distinct.length > hintsPerNotification ? "" : distinct.join(",");
    const client = await this.pool.connect().catch(() => null);
    await client?.query("select pg_notify($1, $2)", [readyChannel, payload]).then(
      () => client.release(),
      () => client.release(true),
    );
  }

  close(): Promise<void> {
    return this.pool.end();
  }

  async #takeSession(client: pg.PoolClient): Promise<boolean> {
    const isOurs = await hasOwnSession(client);
    if (isOurs) {
      await client.query(
        `set default_transaction_isolation = 'read committed'; ${this.#settings({}, "session")}`,
      );
    }
    this.#ownSessions.set(client, isOurs);
    return isOurs;
  }

  /** Releases the client. */
  async #runAlone<Row extends pg.QueryResultRow>(
    client: pg.PoolClient,
    text: string,
    values: unknown[],
    options: StatementOptions,
  ): Promise<Row[]> {
    const { stream } = client.connection;
    stream.cork();
    const steps = [
      client.query(this.#begin(options)),
      client.query<Row>(text, values),
      client.query("commit"),
    ] as const;
    stream.uncork();
    try {
      const [, { rows }] = await Promise.all(steps);
      client.release();
      return rows;
    } catch (error) {
      // The commit turns into a rollback after an error; only a connection that got that far is reusable.
      const [, , commit] = await Promise.allSettled(steps);
      client.release(commit.status === "rejected" || isReadOnly(error));
      throw error;
    }
  }

  #begin(options: StatementOptions): string {
    return `begin isolation level read committed; ${this.#settings(options, "transaction")}`;
  }

  #settings(
    { tenantId = "", lockTimeoutMs = defaultLockTimeoutMs }: StatementOptions,
    lasting: "transaction" | "session",
  ): string {
    const role = this.#role === "owner" ? "'none'" : `('weave_${this.#role}_' || current_database())::name`;
    const isLocal = lasting === "transaction";
    return `
      select set_config('role', ${role}, ${isLocal}),
             set_config('weave.tenant_id', ${pg.escapeLiteral(tenantId)}, ${isLocal}),
             set_config('lock_timeout', '${Math.ceil(lockTimeoutMs)}', ${isLocal}),
             set_config('idle_in_transaction_session_timeout', '${abandonedAfterMs}', ${isLocal}),
             set_config('tcp_user_timeout', '${abandonedAfterMs}', ${isLocal}),
             set_config('datestyle', 'ISO', ${isLocal}),
             set_config('jit', 'off', ${isLocal})`;
  }
}
