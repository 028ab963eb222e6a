import { randomUUID } from "node:crypto";
import { beat, type Database } from "@weave-outbox/store";

const beatEveryMs = 5_000;

/** Tells the database that this dispatcher is alive, for `weave_dispatchers_alive` and `weave doctor`. */
export class Heartbeat {
  readonly #id = randomUUID();
  readonly #db: Database;
  readonly #aliveForMs: number;
  #nextAt = 0;

  /** `pulse` is expected at least every `pollMs`. */
  constructor(db: Database, pollMs: number) {
    this.#db = db;
    this.#aliveForMs = 3 * Math.max(beatEveryMs, pollMs);
  }

  async pulse(): Promise<void> {
    if (performance.now() < this.#nextAt) return;
    await beat(this.#db, this.#id, this.#aliveForMs);
    this.#nextAt = performance.now() + beatEveryMs;
  }

  signOff(): Promise<void> {
    return beat(this.#db, this.#id, 0);
  }
}
