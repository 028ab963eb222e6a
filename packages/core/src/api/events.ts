import { z } from "zod";
import { builtInEventTypes, runStatuses } from "../built-in-events.ts";
import { RawJson } from "../json/raw-json.ts";
import { count, id, name, oneOf, text, time } from "./fields.ts";

export const maxDataBytes = 2 ** 20;

export const eventType = z
  .string()
  .max(200)
  .regex(
    /^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$/,
    "must be dotted words of letters, digits, _ and -, such as invoice.settled",
  );

const reserved = new Set<string>(builtInEventTypes);

export const eventRequest = z.strictObject({
  type: eventType.refine(
    (type) => !reserved.has(type) && !type.startsWith("weave."),
    "is reserved for Weave's own events; choose another",
  ),
  data: z
    .custom((data) => data instanceof RawJson, "is required; any JSON value will do")
    .describe("Any JSON, up to 1 MiB and 256 levels deep. It is delivered byte for byte.") as z.ZodType<
    RawJson,
    unknown
  >,
  idempotency_key: text(255).nullish(),
  ordering_key: text(255).nullish(),
});
export const eventBatchRequest = z.strictObject({ events: z.array(eventRequest).min(1).max(1_000) });

export const acceptedEvent = z.object({ id, deliveries: count });
export const acceptedEvents = z.object({ events: z.array(acceptedEvent) });

export const event = z.object({
  id,
  type: z.string(),
  data: z.custom<RawJson>(),
  idempotency_key: z.string().nullable(),
  ordering_key: z.string().nullable(),
  emitted_at: time,
});

export const transitionRequest = z.strictObject({
  status: oneOf(runStatuses),
  sequence: z
    .int()
    .min(0)
    .max(999_999_999)
    .optional()
    .describe("Without it, a new status takes the next number."),
});
export const transition = z.object({
  run_id: id,
  sequence: z.int(),
  status: z.enum(runStatuses),
  event_id: id,
  created_at: time,
});

export const definitionRequest = z.strictObject({
  kind: name.toLowerCase(),
  name,
  version: z
    .string()
    .max(64)
    .regex(/^[A-Za-z0-9][A-Za-z0-9_.+-]*$/, "must be a version, such as 1.0.0"),
  digest: z
    .string()
    .max(200)
    .regex(/^[A-Za-z0-9:+/=_-]+$/, "must be a digest, such as sha256:9f86d0"),
});
export const definition = z.object({
  id,
  kind: z.string(),
  name: z.string(),
  version: z.string(),
  digest: z.string(),
  event_id: id,
  created_at: time,
});

export const activationRequest = z.strictObject({ version_id: id });
export const activation = z.object({
  id,
  version_id: id,
  revision: z.int(),
  event_id: id.describe("The event of its latest change."),
  created_at: time,
  retired_at: time.nullable(),
});
