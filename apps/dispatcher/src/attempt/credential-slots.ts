import pLimit, { type LimitFunction } from "p-limit";

export type SlotResult<Value> =
  { kind: "resolved"; value: Value } | { kind: "timed-out" } | { kind: "no-slot" };

const slots = 4;
// One handle whose provider hangs leaves slots for the others.
const slotsPerHandle = 2;
const maxWaiters = 256;
const maxWaitersPerHandle = 16;
const maxSlotWaitMs = 1_000;

/** Bounds the secret providers that can block. A resolution keeps its slot until its provider returns. */
export class CredentialSlots {
  readonly #limit = pLimit(slots);
  readonly #perHandle = new WeakMap<object, LimitFunction>();
  readonly #budgetMs: number;

  constructor(budgetMs: number) {
    this.#budgetMs = budgetMs;
  }

  get inUse(): number {
    return this.#limit.activeCount;
  }

  /** Rejects if the provider does, within the budget. An answer after it is dropped. */
  resolve<Value>(handle: object, provide: () => Promise<Value>): Promise<SlotResult<Value>> {
    const handleLimit = this.#perHandle.get(handle) ?? pLimit(slotsPerHandle);
    this.#perHandle.set(handle, handleLimit);
    if (this.#limit.pendingCount >= maxWaiters || handleLimit.pendingCount >= maxWaitersPerHandle) {
      return Promise.resolve({ kind: "no-slot" });
    }
    const deadline = performance.now() + this.#budgetMs;
    return new Promise((resolve, reject) => {
      let waiting = true;
      let timer = setTimeout(
        () => {
          waiting = false;
          resolve({ kind: "no-slot" });
        },
        Math.min(maxSlotWaitMs, this.#budgetMs / 2),
      );
      void handleLimit(() =>
        this.#limit(async () => {
          if (!waiting) return;
          clearTimeout(timer);
          timer = setTimeout(() => resolve({ kind: "timed-out" }), deadline - performance.now());
          await provide().then((value) => resolve({ kind: "resolved", value }), reject);
          clearTimeout(timer);
        }),
      );
    });
  }
}
