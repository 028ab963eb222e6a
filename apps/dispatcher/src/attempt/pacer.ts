const startsPerLoopTurn = 48;
// Sends that open a connection cost several times more.
const msPerLoopTurn = 2;

/**
 * Starts a claim's sends a few at a time, reading answers in between. A quick receiver then needs few
 * sockets, and a request's buffers die young; a slow one gets as many as `ConnectionQueues` will lend.
 */
export class Pacer {
  #waiting: (() => void)[] = [];
  #scheduled = false;

  get unstarted(): number {
    return this.#waiting.length;
  }

  add(starts: (() => void)[]): void {
    // A handful would otherwise wait behind a whole batch, though it hardly delays one.
    this.#waiting =
      starts.length < startsPerLoopTurn ? starts.concat(this.#waiting) : this.#waiting.concat(starts);
    if (!this.#scheduled) this.#startSome();
  }

  #startSome(): void {
    const until = performance.now() + msPerLoopTurn;
    let started = 0;
    do {
      this.#waiting[started++]?.();
    } while (started < Math.min(startsPerLoopTurn, this.#waiting.length) && performance.now() < until);
    this.#waiting.splice(0, started);
    this.#scheduled = this.#waiting.length > 0;
    if (this.#scheduled) setImmediate(() => this.#startSome());
  }
}
