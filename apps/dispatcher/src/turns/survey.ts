import type { Settings } from "@weave-outbox/runtime";
import { type Database, nextTurns } from "@weave-outbox/store";
import { Bell } from "../bell.ts";
import type { Scheduler } from "./scheduler.ts";

const minRestMs = 5;
// Searching may take about a tenth of one connection's time, and less while there is plenty to send.
const restPerMsWorked = { idle: 10, loaded: 40 };
// While hints announce nearly all work, a search after each would be a third of the process's CPU time.
const fruitlessSearches = { atOnce: 16, thenEveryMs: 40 };

/** The poll: finds subscriptions with ready deliveries, quickly after recent work and once a poll interval at rest. */
export class Survey {
  readonly bell = new Bell();
  readonly #db: Database;
  readonly #scheduler: Scheduler;
  readonly #limits: Settings["dispatch"];
  #lastWorkAt = performance.now();
  #last = { endedAt: -Infinity, tookMs: 0, cutShort: false };
  #urged = false;
  #notBefore = -Infinity;
  #rationedUntil = -Infinity;

  constructor(db: Database, scheduler: Scheduler, limits: Settings["dispatch"]) {
    this.#db = db;
    this.#scheduler = scheduler;
    this.#limits = limits;
  }

  /** Work tends to follow work, and not all of it sends a hint. */
  noteWork(): void {
    const wasResting = this.#lastWorkAt < this.#last.endedAt;
    this.#lastWorkAt = performance.now();
    if (!wasResting) return;
    // A search at this moment would only compete with the claim of that work.
    this.#notBefore = this.#lastWorkAt + minRestMs;
    this.bell.ring();
  }

  /** There is work somewhere. */
  urge(): void {
    this.#urged = true;
    this.bell.ring();
  }

  /** Searches if it is time to, and returns how long to wait before the next call. */
  async step(): Promise<number> {
    const startedAt = performance.now();
    const dueAt = Math.max(this.#last.endedAt + this.#restMs(), this.#urged ? -Infinity : this.#notBefore);
    const dueInMs = dueAt - startedAt;
    if (dueInMs > 0) return dueInMs;
    // A full process must not use up the turns of subscriptions that it cannot serve.
    if (this.#scheduler.isFull) return minRestMs;

    this.#urged = false;
    const candidates = await nextTurns(this.#db, this.#limits.candidates);
    const cutShort = candidates.some((candidate) => candidate.cutShort);
    let foundNewWork = false;
    for (const candidate of candidates) {
      if (!candidate.held && this.#scheduler.surveyed(candidate)) foundNewWork = true;
    }
    // Where one page brought new work, the next probably does too.
    if (cutShort && foundNewWork) this.#urged = true;
    const endedAt = performance.now();
    if (!foundNewWork) {
      const { atOnce, thenEveryMs } = fruitlessSearches;
      this.#rationedUntil = Math.max(this.#rationedUntil, endedAt - atOnce * thenEveryMs) + thenEveryMs;
    }
    this.#last = { endedAt, tookMs: endedAt - startedAt, cutShort };
    return this.#restMs();
  }

  #restMs(): number {
    const { endedAt, tookMs, cutShort } = this.#last;
    const { pollMs } = this.#limits;
    if (this.#urged) return Math.min(tookMs, pollMs);
    // A poll interval must cover several pages, or held-back subscriptions would hide the others.
    const idleRestMs = Math.min((endedAt - this.#lastWorkAt) / 4, cutShort ? pollMs / 20 : pollMs);
    const earnedRestMs = tookMs * restPerMsWorked[this.#scheduler.isLoaded ? "loaded" : "idle"];
    const rationedMs = Math.min(this.#rationedUntil - endedAt, fruitlessSearches.thenEveryMs);
    return Math.min(Math.max(minRestMs, earnedRestMs, idleRestMs, rationedMs), pollMs - tookMs);
  }
}
