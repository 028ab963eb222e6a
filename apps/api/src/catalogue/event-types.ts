import { maxEventTypes, type OutputOf, type ParsedInputOf, Problem } from "@weave-outbox/core";
import { jsonTextAt, RawJson } from "@weave-outbox/core/json";
import {
  deletedEventTypes,
  type EventTypeDefinition,
  eventTypeNames,
  findEventType,
  lockCatalogue,
  type PageRequest,
  removeEventTypes,
  summarizeEventTypes,
  type TenantScope,
  type Transaction,
  toPage,
  unchangedEventTypes,
  writeEventTypes,
} from "@weave-outbox/store";
import type { Answer, Call, Handlers } from "../call.ts";
import { Catalogue, mayKnowOf } from "./catalogue.ts";
import { requireKnownTypes } from "./schema-types.ts";

type Result = OutputOf<"saveEventTypes">["results"][number];

function definitionOf(given: ParsedInputOf<"saveEventTypes">["event_types"][number]): EventTypeDefinition {
  const { name, description, schema = null, deprecated } = given;
  const example = given.example ?? (schema && jsonTextAt(schema, ["examples", 0]));
  return { name, description: description || null, schema, example: example ?? null, deprecated };
}

function list(call: Call<TenantScope, PageRequest>): Promise<Answer<OutputOf<"listEventTypes">>> {
  const { limit, cursor = "" } = call.input;
  return call.transact(async (tx) => {
    const { names } = await Catalogue.seenBy(call, tx);
    const { items, next_cursor } = toPage(
      names.filter((name) => name > cursor),
      limit,
      (name) => name,
    );
    return { items: await summarizeEventTypes(tx, call.scope.tenantId, items), next_cursor };
  });
}

async function typeInPath(call: Call, tx: Transaction): Promise<Answer<OutputOf<"readEventType">>> {
  const type =
    mayKnowOf(call, call.reference) && (await findEventType(tx, call.scope.tenantId, call.reference));
  if (!type) throw new Problem("WV-NOT-FOUND", "There is no such event type.");
  const raw = (text: string | null): RawJson | null => (text === null ? null : new RawJson(text));
  return { ...type, schema: raw(type.schema), example: raw(type.example) };
}

export const eventTypeHandlers: Pick<Handlers, Extract<keyof Handlers, `${string}EventType${string}`>> = {
  saveEventTypes: (call) =>
    call.transact(async (tx) => {
      const { tenantId } = call.scope;
      const types = call.input.event_types.map(definitionOf);
      requireKnownTypes(types);
      await lockCatalogue(tx, tenantId);
      const stored = new Set(await eventTypeNames(tx, tenantId));
      const unchanged = new Set(await unchangedEventTypes(tx, tenantId, types));
      const listed = new Set(types.map(({ name }) => name));
      const deleted = new Set(await deletedEventTypes(tx, tenantId, [...listed]));
      const others = [...stored].filter((name) => !listed.has(name));
      const removed = call.input.remove_others ? others : [];
      const total = listed.size + others.length - removed.length;
      if (total > maxEventTypes) {
        const message = `This would make ${total} event types, and a catalogue holds ${maxEventTypes}. Remove some first.`;
        throw new Problem("WV-VALIDATION", message, "/event_types");
      }

      const results: Result[] = [
        ...types.map(
          ({ name }): Result => ({
            name,
            result: unchanged.has(name) ? "unchanged" : stored.has(name) ? "updated" : "created",
            ...(deleted.has(name) && { was_deleted: true }),
          }),
        ),
        ...removed.map((name): Result => ({ name, result: "removed" })),
      ];
      const changes = results.filter(({ result }) => result !== "unchanged");
      if (call.input.dry_run || changes.length === 0) return { results };
      await writeEventTypes(
        tx,
        tenantId,
        types.filter(({ name }) => !unchanged.has(name)),
      );
      await removeEventTypes(tx, tenantId, removed);
      await call.audit(tx, "event_type.save", null, { changes });
      return { results };
    }),

  listEventTypes: list,
  listOfferedEventTypes: list,
  readEventType: (call) => call.transact((tx) => typeInPath(call, tx)),
  readOfferedEventType: (call) => call.transact((tx) => typeInPath(call, tx)),

  deleteEventType: (call) =>
    call.transact(async (tx) => {
      await lockCatalogue(tx, call.scope.tenantId);
      const type = await typeInPath(call, tx);
      await removeEventTypes(tx, call.scope.tenantId, [call.reference]);
      await call.audit(tx, "event_type.delete", null, { name: call.reference });
      return type;
    }),
};
