import { setTimeout as sleep } from "node:timers/promises";
import { type Database, readVitalSigns, type VitalSigns } from "@weave-outbox/store";
import { Gauge, type Registry } from "prom-client";

type Reading = VitalSigns & { oldestSnapshotSeconds: number };
/** One value, a value for each `state`, or nothing while it is unknown. */
type Sample = number | Record<string, number> | undefined;

// Well inside Prometheus's default scrape timeout, so that an outage shows as a value.
const patienceMs = 3_000;
// A reading is reused for this many times what it cost, which bounds the load however often it is scraped.
const reuseFactor = 20;
const longestReuseMs = 10_000;

// biome-ignore format: a table
const gauges: [name: string, help: string, read: (reading: Reading) => number][] = [
  ["weave_backlog", "Unfinished deliveries. An estimate above 50,000.", (r) => r.backlog],
  ["weave_oldest_due_age_seconds", "How long the oldest delivery that is ready to send has been waiting.", (r) => r.oldestDueSeconds],
  ["weave_open_incidents", "Incidents not yet retried or closed. An estimate above 50,000.", (r) => r.openIncidents],
  ["weave_dispatch_paused", "1 while all sending is paused.", (r) => Number(r.dispatchPaused)],
  ["weave_dispatchers_alive", "Dispatchers with a recent heartbeat.", (r) => r.dispatchersAlive],
  ["weave_queue_dead_rows", "Queue rows that await vacuum.", (r) => r.queueDeadRows],
  ["weave_oldest_snapshot_age_seconds", "Age of the oldest transaction that holds vacuum back.", (r) => r.oldestSnapshotSeconds],
];

/** The gauges that come from the database: one set a process, however many services it runs. */
export class DatabaseMetrics {
  readonly #databases: Database[] = [];
  #firstSeenAt = new Map<string, number>();
  #reading: Promise<Reading | undefined> = Promise.resolve(undefined);
  #staleAt = 0;

  constructor(registry: Registry) {
    const add = (name: string, help: string, sample: () => Promise<Sample>, labelled = false): void => {
      new Gauge({
        name,
        help,
        labelNames: labelled ? ["state"] : [],
        registers: [registry],
        async collect() {
          const value = await sample();
          this.reset();
          if (typeof value === "number") this.set(value);
          else if (value) for (const [state, count] of Object.entries(value)) this.set({ state }, count);
          else this.remove({});
        },
      });
    };
    // Before the others, so that the scrape's own connection is not counted as in use.
    add(
      "weave_db_pool_connections",
      "This process's database connections.",
      async () => this.#poolUse(),
      true,
    );
    add("weave_database_up", "1 if the database responded during this scrape.", async () =>
      (await this.#read()) ? 1 : 0,
    );
    for (const [name, help, read] of gauges) {
      add(name, help, () => this.#read().then((reading) => reading && read(reading)));
    }
    add(
      "weave_destinations",
      "Subscriptions that are failing, paused or have an open circuit breaker.",
      async () => (await this.#read())?.subscriptions,
      true,
    );
  }

  watch(db: Database): void {
    this.#databases.push(db);
  }

  #poolUse(): Sample {
    const use = { in_use: 0, idle: 0, waiting: 0 };
    for (const { pool } of this.#databases) {
      use.in_use += pool.use.inUse;
      use.idle += pool.use.idle;
      use.waiting += pool.use.waiting;
    }
    return use;
  }

  /** Only one query runs at a time, so scrapes during an outage cannot use up the pool. */
  #read(): Promise<Reading | undefined> {
    const db = this.#databases.find(({ pool }) => !pool.ending);
    const startedAt = performance.now();
    if (!db || startedAt < this.#staleAt) return this.#reading;
    this.#staleAt = Infinity;
    const answer = readVitalSigns(db).then(
      (signs) => {
        const now = performance.now();
        this.#staleAt = now + Math.min(reuseFactor * (now - startedAt), longestReuseMs);
        this.#reading = answer;
        return { ...signs, oldestSnapshotSeconds: this.#oldestOf(signs.openTransactions) };
      },
      () => {
        this.#staleAt = 0;
        return undefined;
      },
    );
    this.#reading = Promise.race([answer, sleep(patienceMs, undefined, { ref: false })]);
    return this.#reading;
  }

  /** A transaction whose age is hidden is timed from the scrape that first saw it. */
  #oldestOf(transactions: VitalSigns["openTransactions"]): number {
    const now = performance.now();
    const open = Object.entries(transactions).map(([id, seconds]) => ({
      id,
      since: seconds === null ? (this.#firstSeenAt.get(id) ?? now) : now - 1000 * seconds,
    }));
    this.#firstSeenAt = new Map(open.map(({ id, since }) => [id, since]));
    return (now - Math.min(now, ...this.#firstSeenAt.values())) / 1000;
  }
}
