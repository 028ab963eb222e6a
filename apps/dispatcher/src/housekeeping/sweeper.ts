import { setTimeout as sleep } from "node:timers/promises";
import type { ServiceContext } from "@weave-outbox/runtime";
import {
  type Database,
  disableAbandoned,
  expireEvents,
  isLockFailure,
  purgeDeleted,
  type Removed,
  tidyBacklog,
} from "@weave-outbox/store";
import cron, { type ScheduledTask } from "node-cron";
import { Counter } from "prom-client";

const everyFiveSeconds = "*/5 * * * * *";
const retentionBatch = 500;
const purgeBatch = 2_000;

/** Runs the background tasks, a batch of each in turn. The database says what is due, and which replica does it. */
export class Sweeper {
  readonly #context: ServiceContext;
  readonly #db: Database;
  readonly #removed: Counter<"task" | "record">;
  readonly #failures: Counter<"task">;
  readonly #task: ScheduledTask;
  /** Each returns whether it may have more to do. */
  readonly #batches: Record<string, () => Promise<boolean>> = {
    disabling: () => this.#disable(),
    backlog: () => tidyBacklog(this.#db),
    purge: () => this.#purge(),
    retention: () => this.#expire(),
  };
  #sweeping = false;
  #stopped = false;

  constructor(context: ServiceContext, db: Database) {
    this.#context = context;
    this.#db = db;
    this.#removed = new Counter({
      name: "weave_housekeeping_removed_total",
      help: "Records removed by retention, or by the purge of a deleted scope.",
      labelNames: ["task", "record"],
      registers: [context.registry],
    });
    this.#failures = new Counter({
      name: "weave_housekeeping_failures_total",
      help: "Batches of a background task that failed and will be tried again.",
      labelNames: ["task"],
      registers: [context.registry],
    });
    for (const task of Object.keys(this.#batches)) this.#failures.inc({ task }, 0);
    this.#task = cron.schedule(everyFiveSeconds, () => this.#sweep(), { suppressMissedWarning: true });
    void this.#sweep();
  }

  /** A batch that is running finishes before the pool closes. */
  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#task.destroy();
  }

  async #sweep(): Promise<void> {
    if (this.#sweeping) return;
    this.#sweeping = true;
    for (let more = true; more && !this.#stopped; ) {
      const startedAt = performance.now();
      more = false;
      for (const [task, batch] of Object.entries(this.#batches)) {
        if (!this.#stopped && (await batch().catch((error) => this.#failed(task, error)))) more = true;
      }
      // Resting as long as it worked leaves the database to deliveries at least half of the time.
      if (more) await sleep(performance.now() - startedAt, null, { ref: false });
    }
    this.#sweeping = false;
  }

  async #disable(): Promise<boolean> {
    const disabled = await disableAbandoned(this.#db);
    if (!disabled) return false;
    const { name, ...facts } = disabled;
    this.#context.logger.warn({ subscription: name, ...facts }, "disabled a subscription that kept failing");
    return true;
  }

  async #purge(): Promise<boolean> {
    const batch = await purgeDeleted(this.#db, purgeBatch);
    if (!batch) return false;
    this.#count("purge", batch.removed);
    if (batch.emptied) this.#context.logger.info(batch.emptied, "purged a deleted scope");
    return true;
  }

  async #expire(): Promise<boolean> {
    const { settings, logger } = this.#context;
    if (settings.retentionDays === undefined) return false;
    const batch = await expireEvents(this.#db, settings.retentionDays, retentionBatch);
    if (!batch) return false;
    this.#count("retention", batch.removed);
    if (batch.totals) logger.info(batch.totals, "retention finished a pass");
    return batch.totals === null;
  }

  #count(task: string, removed: Removed): void {
    for (const record of ["events", "deliveries", "attempts"]) {
      this.#removed.inc({ task, record }, removed[record] ?? 0);
    }
  }

  #failed(task: string, error: unknown): false {
    this.#failures.inc({ task });
    this.#context.logger[isLockFailure(error) ? "info" : "error"](
      { err: error },
      `the ${task} batch will be tried again`,
    );
    return false;
  }
}
