import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Keyring, Service, ServiceContext } from "@weave-outbox/runtime";
import { type Database, listenForHints, pruneTallies, wakeTimers, watchSchema } from "@weave-outbox/store";
import cron, { type ScheduledTask } from "node-cron";
import { Gauge } from "prom-client";
import { Sender } from "./attempt/sender.ts";
import { Bell } from "./bell.ts";
import { beatEveryMs, Heartbeat } from "./housekeeping/heartbeat.ts";
import { Sweeper } from "./housekeeping/sweeper.ts";
import { AttemptReporter } from "./settlement/attempt-reporter.ts";
import { recoverExpiredLeases } from "./settlement/recover-expired-leases.ts";
import { type EndedAttempt, Settler } from "./settlement/settler.ts";
import { TallyKeeper } from "./settlement/tally-keeper.ts";
import type { AttemptTracer } from "./tracing/attempt-tracer.ts";
import { claimTurns } from "./turns/claim-turns.ts";
import { systemClock } from "./turns/clock.ts";
import { Scheduler } from "./turns/scheduler.ts";
import { Survey } from "./turns/survey.ts";

const timersPerWake = 2_000;
const minTimerRestMs = 20;
const tallyDays = 35;
const laneMemoryMs = 3_600_000;
const finalWriteMs = 2_000;

/** Ties the stages together: survey -> plan -> claim -> send -> settle. */
export class Dispatcher implements Service {
  readonly halted: Service["halted"];
  readonly #context: ServiceContext;
  readonly #db: Database;
  readonly #scheduler: Scheduler;
  readonly #survey: Survey;
  readonly #settler: Settler;
  readonly #sender: Sender;
  readonly #reporter: AttemptReporter;
  readonly #heartbeat: Heartbeat;
  readonly #sweeper: Sweeper;
  readonly #tracer: AttemptTracer | undefined;
  readonly #tallies = new TallyKeeper();
  readonly #claimBell = new Bell();
  readonly #timerBell = new Bell();
  readonly #stopping = new AbortController();
  readonly #loops: Promise<void>[];
  readonly #housekeeping: ScheduledTask;
  #nextTimerAt = 0;
  #lastUpkeepAt = performance.now();
  #lastClaimStepAt = performance.now();

  constructor(context: ServiceContext, db: Database, keyring: Keyring, tracer?: AttemptTracer) {
    const { settings, logger, registry } = context;
    this.#context = context;
    this.#db = db;
    this.#tracer = tracer;
    this.halted = watchSchema(db);
    this.#heartbeat = new Heartbeat(db);
    this.#sweeper = new Sweeper(context, db);
    this.#scheduler = new Scheduler(settings.dispatch, systemClock, () => this.#claimBell.ring());
    this.#survey = new Survey(db, this.#scheduler, settings.dispatch);
    this.#reporter = new AttemptReporter(logger, registry);
    const isBusy = (): boolean => this.#scheduler.isLoaded;
    this.#settler = new Settler(db, logger, settings.dispatch, isBusy, (attempt, applied) =>
      applied ? this.#onSettled(attempt) : this.#reporter.fencedOut(attempt),
    );
    this.#sender = new Sender(context, db, keyring, this.#scheduler, this.#settler, tracer);
    this.#gauge(
      "weave_send_slots",
      "Sends that may be in flight at once.",
      () => settings.dispatch.maxInFlight,
    );
    this.#gauge("weave_send_slots_in_use", "Sends reserved or in flight.", () => this.#scheduler.load.slots);
    this.#gauge(
      "weave_credential_slots_in_use",
      "Secret providers running, of four.",
      () => this.#sender.credentials.slots.inUse,
    );

    this.#loops = [
      this.#repeat("claiming", this.#claimBell, () => this.#claim()),
      this.#repeat("the search for due work", this.#survey.bell, () => this.#survey.step()),
      this.#repeat("waking retries", this.#timerBell, () => this.#wakeTimers()),
      this.#repeat("lease recovery", new Bell(), () => this.#upkeep()),
      this.#repeat("the heartbeat", new Bell(), () => this.#beat()),
      listenForHints(
        db,
        (subscriptions) => {
          if (subscriptions.length === 0) this.#survey.urge();
          for (const key of subscriptions) this.#scheduler.offer(this.#scheduler.laneOf(key));
          this.#survey.noteWork();
        },
        this.#stopping.signal,
      ),
    ];
    this.#housekeeping = cron.schedule("17 * * * *", async () => {
      this.#scheduler.forgetLanesIdleFor(laneMemoryMs);
      await pruneTallies(db, tallyDays).catch((error) => logger.error({ err: error }, "housekeeping failed"));
    });
  }

  /** The database has answered lately, and the claim loop is turning. */
  async ready(): Promise<boolean> {
    const quietForMs = performance.now() - Math.min(this.#lastUpkeepAt, this.#lastClaimStepAt);
    return !this.#stopping.signal.aborted && quietForMs < 5_000 + 2 * this.#context.settings.dispatch.pollMs;
  }

  /** Stops claiming, lets sends finish, cancels what remains after the grace period, then closes. */
  async stop(cancel: AbortSignal): Promise<void> {
    this.#stopping.abort();
    await Promise.all([this.#housekeeping.destroy(), this.#sweeper.stop()]);
    const graceOver = sleep(this.#context.settings.dispatch.shutdownGraceMs, null, {
      signal: cancel,
      ref: false,
    });
    await Promise.race([this.#drain(), graceOver.catch(() => {})]);
    this.#sender.cancel();
    const finalWrites = this.#settler
      .idle()
      .then(() => Promise.all([this.#tallies.flush(this.#db), this.#heartbeat.signOff()]));
    await Promise.race([finalWrites.catch(() => {}), sleep(finalWriteMs, null, { ref: false })]);
    await Promise.all([
      this.#db.pool.endWithin(finalWriteMs),
      Promise.race([this.#tracer?.stop(), sleep(finalWriteMs, null, { ref: false })]),
    ]);
  }

  async #drain(): Promise<void> {
    await Promise.all(this.#loops);
    while (this.#scheduler.load.slots > 0) await this.#claimBell.wait(100);
    await this.#settler.idle();
  }

  async #claim(): Promise<number> {
    const limits = this.#context.settings.dispatch;
    const claimedAt = performance.now();
    this.#lastClaimStepAt = claimedAt;
    // The first beat records the outage before it, which must not count against any delivery.
    if (!this.#heartbeat.hasBegun) return minTimerRestMs;
    // Results that cannot be written would be sent again, so sending waits for the database.
    if (this.#settler.unsettled >= 2 * limits.maxInFlight) return minTimerRestMs;
    // More leases now would only wait their turn, and the claim will be larger for coming later.
    if (this.#sender.pacer.unstarted > limits.maxInFlight / 4) return 1;
    const turns = this.#scheduler.plan(this.#sender.longestTurn);
    if (turns.length === 0) return limits.pollMs;
    const { consignments, givenUp } = await claimTurns(this.#db, this.#scheduler, turns, limits);
    this.#sender.send(consignments, claimedAt);
    for (const delivery of givenUp) this.#reporter.gaveUp(delivery);
    if (consignments.length > 0) this.#survey.noteWork();
    return 0;
  }

  async #wakeTimers(): Promise<number> {
    if (performance.now() >= this.#nextTimerAt) {
      this.#nextTimerAt = performance.now() + this.#context.settings.dispatch.pollMs;
      const { woken, nextInMs } = await wakeTimers(this.#db, timersPerWake);
      for (const key of woken) this.#scheduler.offerFromStart(key);
      this.#expectTimer(nextInMs);
    }
    return Math.max(1, this.#nextTimerAt - performance.now());
  }

  #expectTimer(inMs: number): void {
    const at = performance.now() + Math.max(inMs, minTimerRestMs);
    if (at >= this.#nextTimerAt) return;
    this.#nextTimerAt = at;
    this.#timerBell.ring();
  }

  async #upkeep(): Promise<number> {
    for (const settlement of await recoverExpiredLeases(this.#db)) this.#onSettled(settlement);
    await this.#tallies.flush(this.#db);
    this.#lastUpkeepAt = performance.now();
    return this.#context.settings.dispatch.pollMs;
  }

  async #beat(): Promise<number> {
    if (await this.ready()) await this.#heartbeat.pulse();
    return beatEveryMs;
  }

  #onSettled(attempt: EndedAttempt): void {
    const { subscription, lease, transition, news } = attempt;
    this.#reporter.settled(attempt);
    this.#tallies.count(attempt);
    if (transition.action === "requeue" && transition.delayMs > 0) {
      this.#expectTimer(transition.delayMs);
    } else if (lease.ordered || transition.action === "requeue") {
      this.#scheduler.offerFromStart(subscription);
    } else if (news === "acknowledged") {
      // The breaker may have been holding a backlog.
      this.#scheduler.offer(this.#scheduler.laneOf(subscription));
    }
  }

  /** Runs `step` until shutdown, resting for as long as it returns, unless the bell rings. */
  async #repeat(what: string, bell: Bell, step: () => Promise<number>): Promise<void> {
    const { signal } = this.#stopping;
    void once(signal, "abort").then(() => bell.ring());
    while (!signal.aborted) {
      try {
        const restMs = await step();
        if (restMs > 0) await bell.wait(restMs);
      } catch (error) {
        this.#context.logger.error({ err: error }, `${what} failed; trying again`);
        await sleep(this.#context.settings.dispatch.pollMs, null, { signal }).catch(() => {});
      }
    }
  }

  #gauge(name: string, help: string, read: () => number): void {
    new Gauge({
      name,
      help,
      registers: [this.#context.registry],
      collect() {
        this.set(read());
      },
    });
  }
}
