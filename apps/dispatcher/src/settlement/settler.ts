import { setTimeout as sleep } from "node:timers/promises";
import { Batcher, type Logger, type Settings } from "@weave-outbox/runtime";
import { type Database, type Settlement, settleLeases } from "@weave-outbox/store";
import { Bell } from "../bell.ts";

export interface EndedAttempt extends Settlement {
  eventId?: string;
  emittedAtMs?: number;
}

/** Called once for each attempt whose fate is known: `applied` is false if the fence refused it. */
export type OnSettled = (attempt: EndedAttempt, applied: boolean) => void;

type Limits = Pick<Settings["dispatch"], "leaseMs" | "maxInFlight">;

const retryAfterMs = 250;
const restWhileBusyMs = 30;
// A round trip costs as much CPU as the send did, so in a trickle acknowledgments share one.
const gatherAcknowledgments = { forMs: 100, upTo: 32 };

/** Writes results as they come, in batches, and keeps trying through a database outage while it matters. */
export class Settler {
  unsettled = 0;
  readonly #batcher = new Batcher<EndedAttempt>((attempts) => this.#settle(attempts));
  readonly #db: Database;
  readonly #logger: Logger;
  readonly #limits: Limits;
  readonly #urgent = new Bell();
  readonly #isBusy: () => boolean;
  readonly #onSettled: OnSettled;

  constructor(db: Database, logger: Logger, limits: Limits, isBusy: () => boolean, onSettled: OnSettled) {
    this.#db = db;
    this.#logger = logger;
    this.#limits = limits;
    this.#isBusy = isBusy;
    this.#onSettled = onSettled;
  }

  add(attempt: EndedAttempt): void {
    this.unsettled++;
    this.#batcher.add(attempt);
    const isAwaited =
      attempt.end.kind !== "acknowledged" || attempt.lease.ordered || attempt.news !== undefined;
    const enough = Math.min(gatherAcknowledgments.upTo, this.#limits.maxInFlight);
    if (isAwaited || this.unsettled >= enough) this.#urgent.ring();
  }

  idle(): Promise<void> {
    return this.#batcher.idle();
  }

  async #settle(attempts: EndedAttempt[]): Promise<void> {
    const giveUpAt = performance.now() + this.#limits.leaseMs;
    let refused: Set<string> | undefined;
    // Repeating is safe: if an earlier try did commit, the fence refuses the next.
    while (!refused && performance.now() < giveUpAt && !this.#db.pool.ending) {
      refused = await settleLeases(this.#db, attempts).catch((error) => {
        this.#logger.error({ err: error, attempts: attempts.length }, "results could not be recorded yet");
        return sleep(retryAfterMs, undefined);
      });
    }
    this.unsettled -= attempts.length;
    if (refused) for (const attempt of attempts) this.#onSettled(attempt, !refused.has(attempt.lease.token));
    // Under load, a statement for every few results would only slow the sends. Only an ordering key waits on one.
    if (this.#isBusy() && !attempts.some(({ lease }) => lease.ordered)) await sleep(restWhileBusyMs);
    else await this.#urgent.wait(Math.min(gatherAcknowledgments.forMs, this.#limits.leaseMs / 100));
  }
}
