import { type Capability, can, idSchema } from "@weave-outbox/core";
import {
  type Delivery,
  type EventSummary,
  environmentsWithin,
  findDeliveries,
  findEvents,
  findRevision,
  placed,
  resourceNamesOf,
  scopeOf,
  searchCustomers,
  searchUrls,
  summarizeEvents,
  type Transaction,
  tagsMeantBy,
} from "@weave-outbox/store";
import type { Call, Handlers } from "../call.ts";
import { shown as shownDelivery } from "../deliveries/deliveries.ts";
import { narrowedEvent } from "../events/shown.ts";
import { customersIn, reachOf } from "./reach.ts";

const maxShown = 20;
/** One more than is shown, to know whether there are more. */
const limit = maxShown + 1;
const seesSubscriptions: Capability[] = ["delivery.read", "subscription.manage"];

async function searchEvents(
  call: Call,
  tx: Transaction,
  texts: string[],
  id?: string,
): Promise<EventSummary[]> {
  const { tenantId } = call.scope;
  const within = { tenantId, environmentIds: await environmentsWithin(tx, reachOf(call, "event.read")) };
  const ids = new Set(id ? [id] : []);
  for (const text of texts) {
    for (const filter of [{ idempotency_key: text }, { tags: await tagsMeantBy(tx, within, text) }]) {
      const { items } = await findEvents(tx, { ...within, ...filter }, { limit });
      for (const event of items) ids.add(event.id);
    }
  }
  const events = await summarizeEvents(tx, tenantId, [...ids]);
  return events
    .filter((event) =>
      can(call.caller.grants, "event.read", scopeOf({ ...event, tenant_id: tenantId }), [event.id]),
    )
    .map((event) => narrowedEvent(call, event));
}

/** The delivery with this id, or those of the event that has it. */
async function searchDeliveries(call: Call, tx: Transaction, id: string): Promise<Delivery[]> {
  const readable: Delivery[] = [];
  for (const filter of [{ ids: [id] }, { event_id: id }]) {
    let cursor: string | undefined;
    do {
      const page = await findDeliveries(tx, call.scope, filter, { limit, cursor });
      for (const delivery of page.items) {
        const revision = await findRevision(tx, call.scope, delivery.revision_id);
        const names = revision && [delivery.id, ...resourceNamesOf(revision)];
        if (revision && can(call.caller.grants, "delivery.read", scopeOf(revision), names))
          readable.push(delivery);
      }
      cursor = page.next_cursor ?? undefined;
    } while (cursor && readable.length < limit);
  }
  return readable;
}

export const searchHandlers = {
  search: (call) =>
    call.transact(async (tx) => {
      const text = call.input.q.trim();
      const id = idSchema.safeParse(text).data;
      const reach = reachOf(call, ...seesSubscriptions);
      // What is pasted often has spaces around it, but a key or a tag may have them too.
      const events = await searchEvents(call, tx, [...new Set([text, call.input.q])], id);
      // An event that is shown carries its own deliveries.
      const deliveries =
        id && !events.some((event) => event.id === id) ? await searchDeliveries(call, tx, id) : [];
      const found = {
        customers: await placed(tx, await searchCustomers(tx, customersIn(reach), text, limit)),
        subscriptions: await placed(tx, await searchUrls(tx, reach, text, limit)),
        events,
        deliveries: await placed(tx, deliveries),
      };
      return {
        customers: found.customers.slice(0, maxShown),
        subscriptions: found.subscriptions.slice(0, maxShown),
        events: found.events.slice(0, maxShown),
        deliveries: found.deliveries.slice(0, maxShown).map(shownDelivery),
        more: (Object.keys(found) as (keyof typeof found)[]).filter((list) => found[list].length > maxShown),
      };
    }),
} satisfies Partial<Handlers>;
