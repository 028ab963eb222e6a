import { z } from "zod";
import { deliveryStatuses, failureReasons, incidentCodes, outcomeCodes } from "../delivery/codes.ts";
import { eventTypePattern } from "./event-type-names.ts";
import { count, cursorError, dryRun, flag, id, name, oneOf, pageQuery, time, typedTime } from "./fields.ts";

const range = {
  since: typedTime.optional().describe("Made at or after this time."),
  until: typedTime.optional().describe("Made before this time."),
};

export const runsForward = z.refine<{ since?: Date; until?: Date }>(
  ({ since, until }) => !(since && until && until < since),
  { path: ["until"], error: "is earlier than the start of the range, so nothing could match" },
);

const notAStatus = { error: "must be an HTTP status, such as 503" };

const filter = {
  ...range,
  subscription_id: id.optional().describe("One revision."),
  subscription: name.optional().describe("Every revision with this name."),
  event_id: id.optional(),
  event_type: eventTypePattern.optional().describe("One type, or a prefix such as order.*"),
  status: oneOf(deliveryStatuses).optional(),
  closed: flag.optional().describe("Only closed incidents, or only open ones."),
  code: oneOf(incidentCodes).optional().describe("Only incidents with this code."),
  http_status: z.coerce
    .number<number>(notAStatus)
    .int(notAStatus)
    .min(100, notAStatus)
    .max(999, notAStatus)
    .optional()
    .describe("Of the last attempt. Without `status`, it selects among incidents and waiting retries."),
  reason: oneOf(failureReasons).optional().describe("Of the last attempt, in the same way."),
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
    .describe("A dry run's `as_of`. Leaves out what was made, attempted, parked, retried or closed since."),
  cursor: bulkCursor.optional(),
};

const option = (description: string): z.ZodDefault<z.ZodBoolean> =>
  z.boolean().default(false).describe(description);

export const bulkRequest = z.strictObject({ ...filter, ...bulk }).check(runsForward);
export const closeRequest = bulkRequest.safeExtend({
  include_waiting: option("Also close what is pending, leased or waiting for a retry."),
});
export const replayRequest = z
  .strictObject({
    ...range,
    ...bulk,
    event_id: id.optional().describe("Only this event."),
    include_delivered: option("Also send again what has been delivered."),
    include_unmatched: option(
      "Also send the stored events that its current types match, but that it never got. The range is then of their emit times.",
    ),
  })
  .check(runsForward);
export const bulkResult = z.object({
  processed: count,
  skipped: z.record(z.string(), count).describe("Counts by reason."),
  as_of: time.describe("Send a dry run's back with the real run, to act only on what it counted."),
  next_cursor: z.string().nullable().describe("Send it back as `cursor` until it is null."),
});

export const delivery = z.object({
  id,
  status: z.enum(deliveryStatuses),
  code: z.enum(["ACK", ...incidentCodes]).nullable(),
  http_status: z.int().nullable().describe("Of the last attempt."),
  reason: z.enum(failureReasons).nullable().describe("Of the last attempt."),
  attempts: count,
  attempt_limit: z.int().nullable().describe("Null when a give-up point ends the retries."),
  event_id: id,
  event_type: z.string(),
  subscription_id: id.describe("The revision that the event matched."),
  subscription_name: z.string(),
  project_id: id,
  environment_id: id,
  ordering_key: z.string().nullable(),
  blocked_by: id.nullable().describe("The delivery at the head of its ordering key."),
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
