// What a link's grants cannot express: the event types on offer, and whose revisions and events are whose.
import { found, isOffered, Problem } from "@weave-outbox/core";
import { findDeliveries, type Revision, revisionIds } from "@weave-outbox/store";
import type { Call } from "../call.ts";

export function requireOffered(offered: string[], eventTypes: string[]): void {
  const refused = eventTypes.find((type) => !isOffered(offered, type));
  if (refused === undefined) return;
  const choices = offered.length > 10 ? "the listed event types" : offered.join(", ");
  const message = `This link does not offer ${refused}. Choose among ${choices}.`;
  throw new Problem("WV-FORBIDDEN", message, "/event_types");
}

/** Run under the project's lock on saves, so that it sees an operator's save that came after admission. */
export function requireCustomersSave(request: object, earlier: Revision[]): void {
  if (!("url" in request)) {
    throw new Problem("WV-FORBIDDEN", "A portal link can subscribe only by URL.", "/url");
  }
  if (earlier.at(-1)?.portal === false) {
    throw new Problem("WV-FORBIDDEN", "That name is taken. Choose another.", "/name");
  }
}

/** The customer will see every revision, and none may show them an operator's connection. */
export function requireFitForPortal(earlier: Revision[]): void {
  if (earlier.every(({ url }) => url !== null)) return;
  const message =
    "That name has been on a reviewed connection, so it cannot go in the portal. Choose another.";
  throw new Problem("WV-VALIDATION", message, "/portal");
}

/** A customer may read an event only if it was addressed to one of their subscriptions. */
export function requireCustomersEvent(call: Call, eventId: string): Promise<void> {
  return call.transact(async (tx) => {
    const ids = await revisionIds(tx, call.scope, {
      resources: call.resourcesWith("delivery.read"),
    });
    const { items } = await findDeliveries(
      tx,
      call.scope,
      { event_id: eventId, revisionIds: ids },
      { limit: 1 },
    );
    found(items[0], "event");
  });
}
