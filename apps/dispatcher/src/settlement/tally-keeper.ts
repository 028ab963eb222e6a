import {
  addTallies,
  type Database,
  type Settlement,
  type SubscriptionKey,
  type Tally,
} from "@weave-outbox/store";

/** Counts attempts per subscription between writes, so that health figures cost no write per attempt. */
export class TallyKeeper {
  #tallies = new Map<string, Tally>();

  count({ subscription, end, transition, durationMs = 0 }: Settlement): void {
    if (transition.outcome === null || end.kind === "dropped") return;
    const tally = this.#tallyOf(subscription);
    if (transition.outcome === "ACK") tally.acknowledged++;
    else tally.failed++;
    tally.totalDurationMs += durationMs;
  }

  async flush(db: Database): Promise<void> {
    const tallies = [...this.#tallies.values()];
    this.#tallies = new Map();
    if (tallies.length > 0) await addTallies(db, tallies);
  }

  #tallyOf(subscription: SubscriptionKey): Tally {
    let tally = this.#tallies.get(subscription.subscriptionId);
    if (!tally) {
      tally = { subscription, acknowledged: 0, failed: 0, totalDurationMs: 0 };
      this.#tallies.set(subscription.subscriptionId, tally);
    }
    return tally;
  }
}
