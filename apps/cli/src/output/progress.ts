import { visibleText } from "@weave-outbox/core/visible-text";

const logIntervalMs = 2_000;

/** On a terminal, one line that is redrawn. In a log, a line now and then. */
export class Progress {
  #shownAt = Number.NEGATIVE_INFINITY;
  #ended = false;

  show(text: string): void {
    if (this.#ended) return;
    if (process.stderr.isTTY) {
      process.stderr.write(`\r\x1b[K${visibleText(text)}`);
    } else if (performance.now() - this.#shownAt >= logIntervalMs) {
      this.#shownAt = performance.now();
      console.error(visibleText(text));
    }
  }

  end(): void {
    this.#ended = true;
    if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
  }
}
