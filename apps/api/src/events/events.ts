import { found, maxDataBytes, type OutputOf, type ParsedInputOf, Problem } from "@weave-outbox/core";
import {
  type EnvironmentScope,
  environmentsWithin,
  listEvents,
  mapPage,
  readEvents,
} from "@weave-outbox/store";
import { scopeMadeIfAsked } from "../access/create-scope.ts";
import { type Answer, type Call, type CallTo, forbidden, type Handlers } from "../call.ts";
import { requireCustomersEvent, requireOfferedData } from "../portal/confinement.ts";
import { reachOf } from "../search/reach.ts";
import { shownEvent } from "./shown.ts";

async function emit(
  call: Call<EnvironmentScope, { create_scope?: boolean }>,
  requests: ParsedInputOf<"emitEvent">[],
  pathOf: (index: number) => string,
): Promise<OutputOf<"emitEvent">[]> {
  const oversized = requests.findIndex(({ data }) => Buffer.byteLength(data.text) > maxDataBytes);
  if (oversized >= 0) {
    const message = "Event data is larger than 1 MiB. Send a reference to it instead.";
    throw new Problem("WV-REQUEST-LIMIT", message, pathOf(oversized));
  }
  const scope = call.scope.environmentId
    ? call.scope
    : await call.transact((tx) => scopeMadeIfAsked(call, tx));
  if (!scope) return requests.map(() => ({ id: null, deliveries: 0 }));
  const events = requests.map(({ type, data, idempotency_key, ordering_key, tags, traceparent }) => ({
    scope,
    type,
    data: data.text,
    idempotencyKey: idempotency_key,
    orderingKey: ordering_key,
    tags,
    traceparent: traceparent ?? call.traceparent,
  }));
  return call.services.groupCommit.append(scope.tenantId, events);
}

async function list(call: CallTo<"listTenantEvents">): Promise<Answer<OutputOf<"listEvents">>> {
  const { tag, limit, cursor, ...filter } = call.input;
  const reach = reachOf(call, "event.read");
  if (reach.parts.every(({ resources }) => resources.length > 0)) throw forbidden(["event.read"]);
  const page = await call.transact(async (tx) => {
    const within = { tenantId: reach.tenantId, environmentIds: await environmentsWithin(tx, reach) };
    return listEvents(tx, { ...within, ...filter, tags: tag ? [tag] : undefined }, { limit, cursor });
  });
  return mapPage(page, (event) => shownEvent(call, event));
}

export const eventHandlers: Pick<
  Handlers,
  "emitEvent" | "emitEvents" | "listEvents" | "listTenantEvents" | "readEvent"
> = {
  emitEvent: async (call) => found((await emit(call, [call.input], () => "/data"))[0], "event"),

  emitEvents: async (call) => ({
    events: await emit(call, call.input.events, (index) => `/events/${index}/data`),
  }),

  listEvents: list,
  listTenantEvents: list,

  async readEvent(call) {
    const id = call.idOf("event");
    if (call.caller.portalLink) await requireCustomersEvent(call, id);
    else call.require("event.read", [id]);
    const events = await call.transact((tx) => readEvents(tx, call.scope.tenantId, [id]));
    const event = found(
      events.find(({ environment_id }) => environment_id === call.scope.environmentId),
      "event",
    );
    requireOfferedData(call, event.type);
    return shownEvent(call, event);
  },
};
