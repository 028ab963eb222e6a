import { type Connection, inTransaction, type Pool, type Queryable } from "./transaction.ts";
import type { WebhookEvent } from "./verify.ts";

export interface InboxOptions {
  /** Keeps apart the ids of different senders or subscriptions that share the table. Default: `default`. */
  source?: string;
}

/** Does what an event calls for, writing through `tx`. */
export type Work<Client, Data = unknown> = (tx: Client, event: WebhookEvent<Data>) => unknown;

/** Remembers events in the receiver's own database, so that each takes effect once. */
export class Inbox<Client extends Connection> {
  /** For your own migrations, in place of `install`. The columns after `due_at` are set until the work is done. */
  static readonly schema: string = `
    create table if not exists webhook_inbox (
      source text not null,
      event_id text not null,
      received_at timestamptz not null default now(),
      failures integer not null default 0,
      due_at timestamptz,
      type text,
      data text,
      body text,
      primary key (source, event_id)
    );
    create index if not exists webhook_inbox_due on webhook_inbox (source, due_at) where due_at is not null;`;

  readonly #pool: Pool<Client>;
  readonly #source: string;

  constructor(pool: Pool<Client>, { source = "default" }: InboxOptions = {}) {
    // A pg client has connect too, but it answers no connection that could be released.
    if (typeof pool?.connect !== "function" || "connectionParameters" in pool) {
      throw new TypeError(
        "Inbox needs a pool, such as new pg.Pool({ connectionString }), not a client or a URL.",
      );
    }
    this.#pool = pool;
    this.#source = source;
  }

  /** Creates the table. Safe to run at every start, from several processes at once. */
  async install(): Promise<void> {
    await inTransaction(this.#pool, async (tx) => {
      // `create index if not exists` locks out writers even when the index is there.
      const { rows } = await tx.query("select to_regclass('webhook_inbox_due') is not null as installed");
      if (rows[0]?.installed) return;
      await tx.query(`select pg_advisory_xact_lock(hashtext('webhook_inbox')); ${Inbox.schema}`);
    });
  }

  /** Commits quick work together with the event's id. Answers false, and does nothing, for a repeat. */
  once<Data>(event: WebhookEvent<Data>, work: Work<Client, Data>): Promise<boolean> {
    return inTransaction(this.#pool, async (tx) => {
      const first = await this.#remember(tx, event.id);
      if (first) await work(tx, event);
      return first;
    });
  }

  /** Records the id in a transaction that you opened and will commit. Answers false for a repeat. */
  async claim(tx: Queryable, event: Pick<WebhookEvent, "id">): Promise<boolean> {
    // The insert takes this lock anyway. Asked for by name, it is refused outside a transaction.
    await tx.query("lock table webhook_inbox in row exclusive mode").catch((error: { code?: string }) => {
      if (error.code !== "25P01") throw error;
      throw new TypeError("claim needs a client in an open transaction, not a pool. Run begin on it first.");
    });
    return this.#remember(tx, event.id);
  }

  /** Commits the event for `processNext`, so that slow work follows the acknowledgement. False for a repeat. */
  store(event: WebhookEvent): Promise<boolean> {
    return inTransaction(this.#pool, async (tx) => {
      const { rowCount } = await tx.query(
        `insert into webhook_inbox (source, event_id, due_at, type, data, body)
         values ($1, $2, now(), $3, $4, $5)
         on conflict do nothing`,
        [this.#source, event.id, event.type, JSON.stringify(event.data), event.body],
      );
      return rowCount === 1;
    });
  }

  /**
   * Does the work for one stored event, or answers false if none is due. If the work throws, so does this:
   * its writes are undone and the event is due again after 2, 4, 8... seconds, an hour at most.
   */
  async processNext<Data = unknown>(work: Work<Client, Data>): Promise<boolean> {
    const outcome = await inTransaction(this.#pool, async (tx) => {
      const event = await this.#lockNextDue<Data>(tx);
      if (!event) return { found: false };
      const key = [this.#source, event.id];
      await tx.query("savepoint work");
      try {
        await work(tx, event);
        // A deferred constraint would otherwise fail the commit, and leave this event first in line.
        await tx.query("set constraints all immediate");
        await tx.query(
          `update webhook_inbox set due_at = null, type = null, data = null, body = null
           where (source, event_id) = ($1, $2)`,
          key,
        );
        return { found: true };
      } catch (error) {
        await tx.query("rollback to savepoint work");
        await tx.query(
          `update webhook_inbox
           set failures = failures + 1,
               due_at = clock_timestamp() + least(2 ^ least(failures + 1, 12), 3600) * interval '1 second'
           where (source, event_id) = ($1, $2)`,
          key,
        );
        return { found: true, error };
      }
    });
    if ("error" in outcome) throw outcome.error;
    return outcome.found;
  }

  /** Forgets finished events, after which a replay of one takes effect again. Answers how many. */
  prune(olderThanDays: number): Promise<number> {
    return inTransaction(this.#pool, async (tx) => {
      const { rowCount } = await tx.query(
        `delete from webhook_inbox
         where source = $1 and due_at is null and received_at < now() - $2 * interval '1 day'`,
        [this.#source, olderThanDays],
      );
      return rowCount ?? 0;
    });
  }

  // A repeat that races the first waits here on its row, and goes ahead only if the first rolls back.
  async #remember(tx: Queryable, eventId: string): Promise<boolean> {
    const { rowCount } = await tx.query(
      "insert into webhook_inbox (source, event_id) values ($1, $2) on conflict do nothing",
      [this.#source, eventId],
    );
    return rowCount === 1;
  }

  async #lockNextDue<Data>(tx: Queryable): Promise<WebhookEvent<Data> | undefined> {
    const { rows } = await tx.query(
      `select event_id as id, type, data, body
       from webhook_inbox
       where source = $1 and due_at <= now()
       order by due_at
       limit 1
       for update skip locked`,
      [this.#source],
    );
    const [row] = rows as { id: string; type: string | null; data: string; body: string }[];
    return row && { ...row, type: row.type ?? undefined, data: JSON.parse(row.data) };
  }
}
