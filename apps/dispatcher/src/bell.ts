/** Wakes one waiting loop. A ring while nobody waits is kept for the next wait. */
export class Bell {
  #rung = false;
  #wake: (() => void) | undefined;

  ring(): void {
    this.#rung = true;
    this.#wake?.();
  }

  async wait(timeoutMs: number): Promise<void> {
    if (!this.#rung) {
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, timeoutMs);
        this.#wake = () => {
          this.#wake = undefined;
          clearTimeout(timer);
          // Everything else that this turn of the event loop brings joins the same batch.
          setImmediate(resolve);
        };
      });
      this.#wake = undefined;
    }
    this.#rung = false;
  }
}
