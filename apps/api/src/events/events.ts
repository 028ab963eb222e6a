import { found, maxDataBytes, type OutputOf, type ParsedInputOf, Problem } from "@weave-outbox/core";
import { RawJson } from "@weave-outbox/core/json";
import { type EnvironmentScope, findEvent, listEvents, mapPage, type StoredEvent } from "@weave-outbox/store";
import type { Answer, Call, Handlers } from "../call.ts";
import { requireCustomersEvent } from "../portal/confinement.ts";

async function emit(
  { scope, services, traceparent: ofRequest }: Call<EnvironmentScope>,
  requests: ParsedInputOf<"emitEvent">[],
  pathOf: (index: number) => string,
): Promise<OutputOf<"emitEvent">[]> {
  const events = requests.map(({ type, data, idempotency_key, ordering_key, tags, traceparent }, index) => {
    if (Buffer.byteLength(data.text) > maxDataBytes) {
      throw new Problem(
        "WV-REQUEST-LIMIT",
        "Event data is larger than 1 MiB. Send a reference to it instead.",
        pathOf(index),
      );
    }
    return {
      scope,
      type,
      data: data.text,
      idempotencyKey: idempotency_key,
      orderingKey: ordering_key,
      tags,
      traceparent: traceparent ?? ofRequest,
    };
  });
  return (await services.groupCommit.append(scope.tenantId, events)).map(({ id, deliveries }) => ({
    id,
    deliveries,
  }));
}

function shown(event: StoredEvent): Answer<OutputOf<"readEvent">> {
  return { ...event, tags: event.tags ?? [], data: new RawJson(event.data) };
}

export const eventHandlers: Pick<Handlers, "emitEvent" | "emitEvents" | "listEvents" | "readEvent"> = {
  emitEvent: async (call) => found((await emit(call, [call.input], () => "/data"))[0], "event"),

  emitEvents: async (call) => ({
    events: await emit(call, call.input.events, (index) => `/events/${index}/data`),
  }),

  listEvents: async (call) =>
    mapPage(await call.transact((tx) => listEvents(tx, call.scope, call.input)), shown),

  async readEvent(call) {
    const id = call.idOf("event");
    if (call.caller.portalLink) await requireCustomersEvent(call, id);
    else call.require("event.read", [id]);
    return shown(found(await call.transact((tx) => findEvent(tx, call.scope, id)), "event"));
  },
};
