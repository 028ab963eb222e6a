import { z } from "zod";
import { deliveryStatuses, failureReasons, incidentCodes, outcomeCodes } from "../delivery/codes.ts";
import { eventType } from "./events.ts";
import { count, dryRun, flag, id, idCursor, name, oneOf, pageQuery, time, typedTime } from "./fields.ts";

const range = {
  since: typedTime.optional().describe("Made at or after this time."),
  until: typedTime.optional().describe("Made before this time."),
};

const filter = {
  ...range,
  subscription_id: id.optional().describe("One revision."),
  subscription: name.optional().describe("Every revision with this name."),
  event_id: id.optional(),
  event_type: eventType.optional(),
  code: oneOf(incidentCodes).optional().describe("Only incidents with this code."),
};

export const deliveryQuery = pageQuery.extend({
  ...filter,
  status: oneOf(deliveryStatuses).optional(),
  closed: flag.optional().describe("Only closed incidents, or only open ones."),
});

const bulk = { dry_run: dryRun, cursor: idCursor };

export const bulkRequest = z.strictObject({ ...filter, ...bulk });
export const hastenRequest = bulkRequest.omit({ code: true });
export const replayRequest = z.strictObject({
  ...range,
  ...bulk,
  include_delivered: z
    .boolean()
    .default(false)
    .describe("Also resend what the current revision has delivered."),
});
export const bulkResult = z.object({
  processed: count,
  skipped: z.record(z.string(), count).describe("Counts by reason."),
  next_cursor: z.string().nullable().describe("Send it back as `cursor` until it is null."),
});

export const delivery = z.object({
  id,
  status: z.enum(deliveryStatuses),
  code: z.enum(["ACK", ...incidentCodes]).nullable(),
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
