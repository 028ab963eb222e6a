import type { SubscriptionKey } from "@weave-outbox/store";

/** Round-robin over tenants, then a tenant's environments, then an environment's subscriptions. */
export class FairQueue<Item extends SubscriptionKey> {
  // Maps and sets keep insertion order, so moving an entry to the back is a delete and an insert.
  readonly #tenants = new Map<string, Map<string, Set<Item>>>();
  #size = 0;

  get size(): number {
    return this.#size;
  }

  /** An item that is already waiting keeps its place. */
  add(item: Item): void {
    const environments = this.#tenants.get(item.tenantId) ?? new Map<string, Set<Item>>();
    const items = environments.get(item.environmentId) ?? new Set();
    if (!items.has(item)) this.#size++;
    this.#tenants.set(item.tenantId, environments.set(item.environmentId, items.add(item)));
  }

  take(): Item | undefined {
    const [environments] = this.#tenants.values();
    const [items] = environments?.values() ?? [];
    const [item] = items ?? [];
    if (!environments || !items || !item) return undefined;
    this.#size--;
    items.delete(item);
    environments.delete(item.environmentId);
    if (items.size > 0) environments.set(item.environmentId, items);
    this.#tenants.delete(item.tenantId);
    if (environments.size > 0) this.#tenants.set(item.tenantId, environments);
    return item;
  }
}
