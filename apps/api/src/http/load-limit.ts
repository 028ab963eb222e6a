import { Problem } from "@weave-outbox/core";

/** Bounds something that pending requests hold, so that overload is refused and does not pile up. */
export class LoadLimit {
  readonly #limit: number;
  readonly #held = new Map<string, number>();

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** Returns the function that gives it back. Each `holder` has the whole limit to itself. */
  take(amount: number, holder = ""): () => void {
    if ((this.#held.get(holder) ?? 0) + amount > this.#limit) {
      throw new Problem(
        "WV-REQUEST-CAPACITY",
        "This server is handling too many requests. Try again shortly.",
      );
    }
    this.#add(holder, amount);
    return () => this.#add(holder, -amount);
  }

  #add(holder: string, amount: number): void {
    const held = (this.#held.get(holder) ?? 0) + amount;
    if (held === 0) this.#held.delete(holder);
    else this.#held.set(holder, held);
  }
}
