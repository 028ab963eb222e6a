// The real scheduler, with a clock, a queue and receivers that exist only in memory.
import { Scheduler } from "../../apps/dispatcher/src/turns/scheduler.ts";

export const limits = { maxInFlight: 1_024, maxBytes: 32_000_000, candidates: 1_024, claimsPerTurn: 16 };
const claimMs = 1;

export const acknowledges = (durationMs) => () => ({
  end: { kind: "acknowledged", status: 204 },
  durationMs,
});
export const rejects = (status, durationMs) => () => ({ end: { kind: "rejected", status }, durationMs });
export const hangs = () => ({ end: { kind: "failed", reason: "timeout" }, durationMs: 5_000 });

export class Simulation {
  now = 0;
  /** Each claim's turns. */
  claims = [];
  /** What is to happen, by whole millisecond. */
  #agenda = new Map();
  #subscriptions = new Map();
  #isClaiming = false;
  #seed = 1;

  constructor(otherLimits = {}) {
    const clock = {
      now: () => this.now,
      after: (ms, run) => this.after(ms, run),
      random: () => {
        this.#seed = (this.#seed * 48_271) % 2_147_483_647;
        return this.#seed / 2_147_483_647;
      },
    };
    this.scheduler = new Scheduler({ ...limits, ...otherLimits }, clock, () => this.#claimSoon());
  }

  after(ms, run) {
    const at = this.now + Math.max(1, Math.ceil(ms));
    if (!this.#agenda.has(at)) this.#agenda.set(at, []);
    this.#agenda.get(at).push(run);
  }

  runFor(ms) {
    for (const until = this.now + ms; this.now < until; ) {
      for (const run of this.#agenda.get(++this.now) ?? []) run();
      this.#agenda.delete(this.now);
    }
  }

  /** `receiver` returns how each send ends. A failed delivery is not queued again. */
  subscribe(receiver, { backlog = 0, bytes = 100, tenantId = "t", environmentId = "e" } = {}) {
    const key = { tenantId, environmentId, subscriptionId: `s${this.#subscriptions.size}` };
    const subscription = {
      key,
      lane: this.scheduler.laneOf(key),
      receiver,
      bytes,
      backlog: 0,
      /** When each send began. */
      sentAt: [],
      inFlight: 0,
      mostInFlight: 0,
      emit: (count = 1) => {
        subscription.backlog += count;
        this.scheduler.offer(subscription.lane);
      },
    };
    this.#subscriptions.set(subscription.lane, subscription);
    if (backlog > 0) subscription.emit(backlog);
    return subscription;
  }

  /** Emits one event, and returns how long it waited to be sent. */
  waitOfOne(subscription) {
    const [emittedAt, sent] = [this.now, subscription.sentAt.length];
    subscription.emit();
    while (subscription.sentAt.length === sent && this.now - emittedAt < 60_000) this.runFor(1);
    return this.now - emittedAt;
  }

  #claimSoon() {
    if (this.#isClaiming) return;
    this.#isClaiming = true;
    this.after(claimMs, () => {
      this.#isClaiming = false;
      const turns = this.scheduler.plan(Infinity);
      if (turns.length === 0) return;
      this.claims.push(turns);
      let claimedBytes = 0;
      for (const turn of turns) claimedBytes += this.#serve(turn, claimedBytes);
      this.#claimSoon();
    });
  }

  #serve(turn, claimedBytes) {
    const subscription = this.#subscriptions.get(turn.subscription);
    const fitting = Math.max(0, Math.ceil((turn.byteCeiling - claimedBytes) / subscription.bytes));
    const leases = Math.min(turn.wanted, subscription.backlog, fitting);
    subscription.backlog -= leases;
    const bytes = leases * subscription.bytes;
    const moreInMs = subscription.backlog > 0 ? 0 : null;
    this.scheduler.claimed(turn, { leases, bytes, lastDeliveryId: "last", moreInMs });
    for (let n = 0; n < leases; n++) {
      const result = subscription.receiver();
      subscription.sentAt.push(this.now);
      subscription.mostInFlight = Math.max(subscription.mostInFlight, ++subscription.inFlight);
      this.after(result.durationMs, () => {
        subscription.inFlight--;
        this.scheduler.release(turn, subscription.bytes, result);
      });
    }
    return bytes;
  }
}
