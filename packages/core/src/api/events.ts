import { z } from "zod";
import { isBuiltInEventType } from "../built-in-events.ts";
import { RawJson } from "../json/raw-json.ts";
import { delivery, runsForward } from "./deliveries.ts";
import { eventType } from "./event-type-names.ts";
import { count, createScope, id, pageQuery, time, typedTime } from "./fields.ts";

export const maxDataBytes = 2 ** 20;

export const storableText = z
  .string()
  .refine((value) => value.isWellFormed() && !value.includes("\0"), "must not hold NUL or a lone surrogate");

/** Takes every key that weave.emit takes, so that one event can be repeated by either route. */
const key = storableText.min(1).max(255);
export const tag = key;

/** The database ignores one that is not valid, so this leaves out only what could fail on the way there. */
const traceparent = z
  .string()
  .regex(/^[\t -~]+$/)
  .optional()
  .catch(undefined);

export const batchedEvent = z.strictObject({
  type: eventType.refine(
    (type) => !isBuiltInEventType(type) && !type.startsWith("weave."),
    "is reserved for Weave's own events; choose another",
  ),
  data: z
    .custom((data) => data instanceof RawJson, "is required; any JSON value will do")
    .describe("Any JSON, up to 1 MiB and 256 levels deep. It is delivered byte for byte.") as z.ZodType<
    RawJson,
    unknown
  >,
  idempotency_key: key.nullish(),
  ordering_key: key.nullish(),
  tags: z.array(tag).max(10).nullish().describe("Labels such as order:1042, to find and erase the event by."),
  traceparent: traceparent.describe(
    "A W3C trace context. It defaults to the traceparent header, and is ignored if it is not valid.",
  ),
});
export const eventRequest = batchedEvent.extend({ create_scope: createScope });
export const eventBatchRequest = z.strictObject({
  events: z.array(batchedEvent).min(1).max(1_000),
  create_scope: createScope,
});

export const acceptedEvent = z.object({ id, deliveries: count });
export const emittedEvent = acceptedEvent.extend({
  id: id
    .nullable()
    .describe(
      "Null if nothing was stored, which happens when `create_scope` is set and the project or environment has been deleted.",
    ),
});
export const acceptedEvents = z.object({ events: z.array(emittedEvent) });

export const eventQuery = pageQuery
  .extend({
    tag: tag.optional().describe("A whole tag, such as order:1042."),
    type: eventType.optional(),
    idempotency_key: key.optional(),
    since: typedTime.optional().describe("Emitted at or after this time."),
    until: typedTime.optional().describe("Emitted before this time."),
  })
  .check(runsForward);

export const place = {
  project_id: id,
  project_name: z.string(),
  environment_id: id,
  environment_name: z.string(),
};

const unmatchedReasons = [
  "no_subscriptions",
  "type_not_subscribed",
  "subscription_disabled",
  "filtered",
] as const;

export const eventSummary = z.object({
  id,
  type: z.string(),
  idempotency_key: z.string().nullable(),
  ordering_key: z.string().nullable(),
  tags: z.array(z.string()).describe("Empty for a portal link."),
  emitted_at: time,
  ...place,
  deliveries: z
    .array(delivery.pick({ id: true, subscription_name: true, status: true, closed_at: true }))
    .nullable()
    .describe(
      "Up to ten of the event's deliveries. Null unless the caller has `delivery.read` on the whole environment.",
    ),
  unmatched: z
    .enum(unmatchedReasons)
    .nullable()
    .describe("Why no subscription got it when it was emitted. Release 0.1.0 did not record this."),
});

export const event = eventSummary.extend({ data: z.custom<RawJson>() });
