import { Problem } from "@weave-outbox/core";

/** Bounds something that pending requests hold, so that overload is refused and does not pile up. */
export class LoadLimit {
  readonly #limit: number;
  #held = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  async holding<Result>(amount: number, work: () => Promise<Result>): Promise<Result> {
    if (this.#held + amount > this.#limit) {
      throw new Problem("WV-REQUEST-CAPACITY", "This server has too much in hand. Try again shortly.");
    }
    this.#held += amount;
    try {
      return await work();
    } finally {
      this.#held -= amount;
    }
  }
}
