// Compiled and never run, by typed-events.test.ts.
import { createEmitter, rawJson } from "@weave-outbox/emit";
import { narrow, type WebhookEvent } from "@weave-outbox/receiver";
import type { PoolClient } from "pg";
import * as v from "valibot";
import { z } from "zod";

declare const tx: PoolClient;
declare const received: WebhookEvent;
const scope = "acme/cus_42/live";
const events = {
  "invoice.paid": z.object({ total: z.number(), currency: z.string().default("EUR") }),
  "Push Hook": v.object({ branch: v.string() }),
};
const { emit, catalogue } = createEmitter(events);

(await emit(tx, { scope, type: "invoice.paid", data: { total: 1 } })) satisfies string;
await emit(tx, { scope, type: "Push Hook", data: rawJson("{}"), tags: ["a"] });
// @ts-expect-error With createScope there may be no id.
(await emit(tx, { scope, type: "Push Hook", data: { branch: "a" }, createScope: true })) satisfies string;
// @ts-expect-error A misspelt name.
await emit(tx, { scope, type: "invoice.payed", data: { total: 1 } });
// @ts-expect-error A field of the wrong type.
await emit(tx, { scope, type: "invoice.paid", data: { total: "1" } });
// @ts-expect-error Another event's data.
await emit(tx, { scope, type: "invoice.paid", data: { branch: "main" } });
// @ts-expect-error An example of the wrong shape.
catalogue({ "Push Hook": { example: { total: 1 } } });
// @ts-expect-error Not a schema.
createEmitter({ a: {} });

const event = await narrow(events, received);
// @ts-expect-error It may be of a type outside the map.
event.id;
if (event?.type === "invoice.paid") {
  event.data.total satisfies number;
  // @ts-expect-error Another event's field.
  event.data.branch;
}
if (event?.type === "Push Hook") event.data.branch satisfies string;
// @ts-expect-error A misspelt name.
event?.type === "invoice.payed";
