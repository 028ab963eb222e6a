// What a link's grants cannot express: the event types on offer, and whose revisions and events are whose.
import { found, isOffered, offersDataOf, Problem } from "@weave-outbox/core";
import { findDeliveries, type NewRevision, type Revision, revisionIds } from "@weave-outbox/store";
import type { Call } from "../call.ts";

/** Changing one of these can neither lead events to another place nor show their data. */
const gainsNothing = new Set([
  ...["event_types", "description", "metadata"],
  ...["statuses", "retry", "timeout_seconds", "rate_limit_per_second", "ordered", "disable_after_days"],
  ...["format", "envelope", "header_prefix", "secret", "signing", "headers", "auth"],
]);

export function requireOffered(offered: string[], eventTypes: string[]): void {
  const refused = eventTypes.find((type) => !isOffered(offered, type));
  if (refused === undefined) return;
  const choices = offered.length > 10 ? "the listed event types" : offered.join(", ");
  const message = `This link does not offer ${refused}. Choose among ${choices}.`;
  throw new Problem("WV-FORBIDDEN", message, "/event_types");
}

/**
 * A subscription may keep types that are not on offer. But events that any of its revisions matched can be sent
 * again, so if one went beyond the offer, the link may not change where they go.
 */
export function requireNoGain(
  offered: string[],
  earlier: Revision[],
  next: NewRevision,
  enables: boolean,
): void {
  const kept = enables ? [] : (earlier.at(-1)?.event_types ?? []);
  requireOffered(
    offered,
    next.event_types.filter((type) => !isOffered(kept, type)),
  );
  const beyond = earlier.flatMap(({ event_types }) => event_types).find((type) => !isOffered(offered, type));
  const field = next.changes.find((changed) => !gainsNothing.has(changed));
  if (beyond === undefined || field === undefined) return;
  const what = beyond === "*" ? "every event type" : beyond;
  const message = `This subscription has received ${what}, which is more than this link offers, so its ${field} cannot be changed here. Create a new subscription instead.`;
  throw new Problem("WV-FORBIDDEN", message, `/${field}`);
}

export function requireOfferedData({ caller: { portalLink } }: Call, eventType: string): void {
  if (!portalLink || offersDataOf(portalLink.event_types, eventType)) return;
  throw new Problem(
    "WV-FORBIDDEN",
    `This link does not offer ${eventType}, so it cannot show this event's data.`,
  );
}

/** Run under the project's lock on saves, so that it sees an operator's save that came after admission. */
export function requireCustomersSave(request: object, earlier: Revision[]): void {
  if (!("url" in request)) {
    throw new Problem("WV-FORBIDDEN", "A portal link can subscribe only by URL.", "/url");
  }
  if ("portal" in request && request.portal === false) {
    throw new Problem(
      "WV-FORBIDDEN",
      "A subscription that is saved here stays yours. Leave out portal.",
      "/portal",
    );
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
