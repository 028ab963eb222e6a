import { z } from "zod";
import { incidentCodes } from "../delivery/codes.ts";
import { attempt } from "./deliveries.ts";
import { count, id, name, oneOf, time } from "./fields.ts";

export const subscriptionFilter = z.strictObject({ subscription: name.optional() });

export const periodQuery = z.strictObject({ period: oneOf(["hour", "day", "week"]).default("day") });
export const statisticsQuery = subscriptionFilter.extend(periodQuery.shape);
const tally = {
  acknowledged: count,
  failed: count,
  mean_latency_ms: z.number().nullable(),
};
export const statistics = z.object({
  ...tally,
  bucket_seconds: z.int(),
  buckets: z
    .array(z.object({ start: time, ...tally }))
    .describe(
      "The intervals, oldest first. The first counts only from the start of the period, and the last is not over yet.",
    ),
});

export const incidentGroups = z.object({
  groups: z.array(
    z.object({
      subscription: z.string(),
      code: z.enum(incidentCodes),
      count,
      oldest_created_at: time,
      last_parked_at: time,
      latest_delivery_id: id,
      http_status: attempt.shape.http_status.describe("Set for RECEIVER_FAILURE."),
      reason: attempt.shape.reason.describe("Set for DELIVERY_FAILED."),
    }),
  ),
});
