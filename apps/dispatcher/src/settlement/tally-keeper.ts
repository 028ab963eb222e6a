import {
  addTallies,
  type Database,
  type DestinationKey,
  type Settlement,
  type Tally,
} from "@weave-outbox/store";

/** Counts attempts per destination between writes, so that health figures cost no write per attempt. */
export class TallyKeeper {
  #tallies = new Map<string, Tally>();

  count({ destination, transition, durationMs = 0 }: Settlement): void {
    if (transition.outcome === null) return;
    const tally = this.#tallyOf(destination);
    if (transition.outcome === "ACK") tally.acknowledged++;
    else tally.failed++;
    tally.totalDurationMs += durationMs;
  }

  async flush(db: Database): Promise<void> {
    const tallies = [...this.#tallies.values()];
    this.#tallies = new Map();
    if (tallies.length > 0) await addTallies(db, tallies);
  }

  #tallyOf(destination: DestinationKey): Tally {
    let tally = this.#tallies.get(destination.destinationId);
    if (!tally) {
      tally = { destination, acknowledged: 0, failed: 0, totalDurationMs: 0 };
      this.#tallies.set(destination.destinationId, tally);
    }
    return tally;
  }
}
