import { can, type OutputOf } from "@weave-outbox/core";
import { RawJson } from "@weave-outbox/core/json";
import { type EventSummary, type StoredEvent, scopeOf } from "@weave-outbox/store";
import type { Answer, Call } from "../call.ts";

/** A grant on one event shows nothing of the subscriptions. Tags are the sender's own, so no customer sees them. */
export function narrowedEvent<Event extends EventSummary>({ caller, scope }: Call, event: Event): Event {
  return {
    ...event,
    ...(!can(caller.grants, "delivery.read", scopeOf({ ...event, tenant_id: scope.tenantId })) && {
      deliveries: null,
      unmatched: null,
    }),
    ...(caller.portalLink && { tags: [] }),
  };
}

export function shownEvent(call: Call, event: StoredEvent): Answer<OutputOf<"readEvent">> {
  return { ...narrowedEvent(call, event), data: new RawJson(event.data) };
}
