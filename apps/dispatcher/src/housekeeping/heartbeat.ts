import { randomUUID } from "node:crypto";
import { beat, type Database } from "@weave-outbox/store";

/** sql/dispatch/give_up.sql takes a silence of three beats for an outage. */
export const beatEveryMs = 1_000;
const aliveForMs = 15_000;

/** Tells the database that this dispatcher is at work: for monitoring, and so that time counts toward giving up. */
export class Heartbeat {
  readonly #id = randomUUID();
  readonly #db: Database;
  hasBegun = false;

  constructor(db: Database) {
    this.#db = db;
  }

  async pulse(): Promise<void> {
    await beat(this.#db, this.#id, aliveForMs, !this.hasBegun);
    this.hasBegun = true;
  }

  signOff(): Promise<void> {
    return beat(this.#db, this.#id, 0);
  }
}
