import type { OutputOf } from "@weave-outbox/core";
import type { Page } from "@weave-outbox/sdk";

export type Delivery = OutputOf<"readDelivery">;
export type ListDeliveries = (query: Record<string, unknown>) => Promise<Page<Delivery>>;

const shownAtStart = 10;
const pagesPerPoll = 10;
const rereadsPerPoll = 20;
const remembered = 5_000;

/** Turns the list of deliveries into a feed of their changes, at a bounded cost per poll. */
export class DeliveryFeed {
  readonly #list: ListDeliveries;
  /** As last seen, the longest unread first. */
  readonly #known = new Map<string, Delivery>();
  /** The newest id seen. Ids sort by time. */
  #newest: string | undefined;

  constructor(list: ListDeliveries) {
    this.#list = list;
  }

  /** What is new or has changed, oldest first. `missed` means that there was more than one poll reads. */
  async poll(): Promise<{ changed: Delivery[]; missed: boolean }> {
    const isFirst = this.#newest === undefined;
    const { recent, missed } = await this.#readRecent();
    const read = [...(await this.#rereadUnfinished(recent)), ...recent.toReversed()];
    const changed = read.filter((delivery) => stateOf(delivery) !== stateOf(this.#known.get(delivery.id)));
    for (const delivery of read) {
      this.#known.delete(delivery.id);
      this.#known.set(delivery.id, delivery);
    }
    for (const id of [...this.#known.keys()].slice(0, -remembered)) this.#known.delete(id);
    this.#newest = recent[0]?.id ?? "";
    return { changed: isFirst ? changed.slice(-shownAtStart) : changed, missed };
  }

  async #readRecent(): Promise<{ recent: Delivery[]; missed: boolean }> {
    const recent: Delivery[] = [];
    let cursor: string | null = null;
    for (let pages = 0; pages < pagesPerPoll; pages++) {
      const { items, next_cursor } = await this.#list({ limit: 100, cursor });
      recent.push(...items);
      cursor = next_cursor;
      if (cursor === null || items.some(({ id }) => id <= (this.#newest ?? id)))
        return { recent, missed: false };
    }
    return { recent, missed: true };
  }

  /** Those that newer deliveries have pushed off the pages just read, in turn. */
  async #rereadUnfinished(recent: Delivery[]): Promise<Delivery[]> {
    const fresh = new Set(recent.map(({ id }) => id));
    const waiting = [...this.#known.values()]
      .filter(({ id, status }) => !fresh.has(id) && status !== "delivered" && status !== "incident")
      .slice(0, rereadsPerPoll);
    const reread: Delivery[] = [];
    for (const { id, event_id, subscription_id } of waiting) {
      const { items } = await this.#list({ event_id, subscription_id });
      if (items.length === 0) this.#known.delete(id);
      reread.push(...items);
    }
    return reread;
  }
}

function stateOf(delivery: Delivery | undefined): string {
  return `${delivery?.status} ${delivery?.attempts}`;
}
