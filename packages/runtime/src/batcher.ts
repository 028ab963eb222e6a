/**
 * Runs one batch at a time and never waits to fill one: whatever gathers while a batch runs is the next.
 * `run` must not reject.
 */
export class Batcher<Item> {
  readonly #run: (items: Item[]) => Promise<void>;
  #gathered: Item[] = [];
  #running: Promise<void> | undefined;

  constructor(run: (items: Item[]) => Promise<void>) {
    this.#run = run;
  }

  add(item: Item): void {
    this.#gathered.push(item);
    this.#running ??= this.#drain();
  }

  async idle(): Promise<void> {
    await this.#running;
  }

  async #drain(): Promise<void> {
    do {
      // Takes in the rest of this turn of the event loop.
      await new Promise(setImmediate);
      const items = this.#gathered;
      this.#gathered = [];
      await this.#run(items);
    } while (this.#gathered.length > 0);
    this.#running = undefined;
  }
}
