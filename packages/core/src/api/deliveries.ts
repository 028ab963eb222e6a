import { z } from "zod";
import { deliveryStatuses, failureReasons, incidentCodes, outcomeCodes } from "../delivery/codes.ts";
import { eventTypePattern } from "./event-type-names.ts";
import { count, cursorError, dryRun, flag, id, name, oneOf, pageQuery, time, typedTime } from "./fields.ts";

const range = {
  since: typedTime.optional().describe("Only deliveries created at or after this time."),
  until: typedTime.optional().describe("Only deliveries created before this time."),
};

export const runsForward = z.refine<{ since?: Date; until?: Date }>(
  ({ since, until }) => !(since && until && until < since),
  { path: ["until"], error: "is earlier than the start of the range, so nothing could match" },
);

const notAStatus = { error: "must be an HTTP status, such as 503" };

const filter = {
  ...range,
  subscription_id: id.optional().describe("One revision."),
  subscription: name
    .optional()
    .describe("Only deliveries to the subscription with this name, on any of its revisions."),
  event_id: id.optional(),
  event_type: eventTypePattern.optional().describe("Only this event type, or a prefix such as order.*"),
  status: oneOf(deliveryStatuses).optional(),
  closed: flag.optional().describe("True selects only closed incidents, and false only open ones."),
  code: oneOf(incidentCodes).optional().describe("Only incidents with this code."),
  http_status: z.coerce
    .number<number>(notAStatus)
    .int(notAStatus)
    .min(100, notAStatus)
    .max(999, notAStatus)
    .optional()
    .describe(
      "Only deliveries whose last attempt got this HTTP status. Without `status`, it searches incidents and deliveries that are waiting for a retry.",
    ),
  reason: oneOf(failureReasons)
    .optional()
    .describe(
      "Only deliveries whose last attempt failed for this reason. Without `status`, it searches incidents and deliveries that are waiting for a retry.",
    ),
};

export const deliveryQuery = pageQuery.extend(filter).check(runsForward);

/** Where a bulk action has got to, and the time as of which it works. */
export interface BulkCursor {
  after: string;
  asOf: Date;
}

export function formatBulkCursor({ after, asOf }: BulkCursor): string {
  return `${after}.${asOf.getTime()}`;
}

const bulkCursor = z
  .string()
  .regex(/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\.\d{1,13}$/, cursorError)
  .transform((text): BulkCursor => ({ after: text.slice(0, 36), asOf: new Date(Number(text.slice(37))) }));

export const bulk = {
  dry_run: dryRun,
  as_of: typedTime
    .optional()
    .describe(
      "The `as_of` that a dry run returned. Deliveries that were created, attempted, retried or closed since then, or became incidents, are left out.",
    ),
  cursor: bulkCursor.optional(),
};

const option = (description: string): z.ZodDefault<z.ZodBoolean> =>
  z.boolean().default(false).describe(description);

export const bulkRequest = z.strictObject({ ...filter, ...bulk }).check(runsForward);
export const closeRequest = bulkRequest.safeExtend({
  include_waiting: option("Also close deliveries that are pending, being sent or waiting for a retry."),
});
export const replayRequest = z
  .strictObject({
    ...range,
    ...bulk,
    event_id: id.optional().describe("Only this event."),
    include_delivered: option("Also resend events that were already delivered."),
    include_unmatched: option(
      "Also send stored events that match the subscription now but did not when they were emitted. The time range then applies to when they were emitted.",
    ),
  })
  .check(runsForward);
export const bulkResult = z.object({
  processed: count,
  skipped: z.record(z.string(), count).describe("How many were skipped, for each reason."),
  as_of: time.describe(
    "After a dry run, pass this as `as_of` in the real request to act only on what the dry run counted.",
  ),
  next_cursor: z
    .string()
    .nullable()
    .describe("Pass this as `cursor` in the next request to continue. Null when there is nothing left."),
});

export const delivery = z.object({
  id,
  status: z.enum(deliveryStatuses),
  code: z.enum(["ACK", ...incidentCodes]).nullable(),
  http_status: z.int().nullable().describe("This describes the last attempt."),
  reason: z.enum(failureReasons).nullable().describe("This describes the last attempt."),
  attempts: count,
  attempt_limit: z
    .int()
    .nullable()
    .describe(
      "The most attempts allowed. Null when retries are limited by time (`give_up_seconds`) instead.",
    ),
  event_id: id,
  event_type: z.string(),
  subscription_id: id.describe("The revision that the event matched."),
  subscription_name: z.string(),
  project_id: id,
  environment_id: id,
  ordering_key: z.string().nullable(),
  blocked_by: id
    .nullable()
    .describe("The earlier delivery with the same ordering key that this one is waiting for."),
  created_at: time,
  next_attempt_at: time.nullable(),
  delivered_at: time.nullable().describe("When it was first acknowledged. A resend does not change it."),
  closed_at: time.nullable(),
  replaced_by: id.nullable().describe("A later delivery of the same event that took this one's place."),
});

export const attempt = z.object({
  id,
  generation: z.int(),
  started_at: time,
  finished_at: time,
  duration_ms: z.int().nullable(),
  outcome: z.enum(outcomeCodes),
  http_status: z.int().nullable(),
  reason: z.enum(failureReasons).nullable(),
  provider_version: z.string().nullable(),
  subscription_id: id.describe("The revision that this attempt used."),
  revision: z.int().describe("That revision's number."),
});
