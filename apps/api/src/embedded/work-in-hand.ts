import { once } from "node:events";

/** The requests that stopping waits for. They are on the application's server, so closing ours would not. */
export class WorkInHand {
  readonly #pending = new Set<Promise<unknown>>();

  add<Result>(work: Promise<Result>): Promise<Result> {
    const forget = (): boolean => this.#pending.delete(work);
    this.#pending.add(work);
    work.then(forget, forget);
    return work;
  }

  async finish(cancel: AbortSignal): Promise<void> {
    if (!cancel.aborted) await Promise.race([Promise.allSettled(this.#pending), once(cancel, "abort")]);
  }
}
