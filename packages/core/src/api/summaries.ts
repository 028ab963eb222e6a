import { z } from "zod";
import { incidentCodes } from "../delivery/codes.ts";
import { attempt } from "./deliveries.ts";
import { count, id, name, oneOf, time } from "./fields.ts";

export const subscriptionFilter = z.strictObject({ subscription: name.optional() });

export const statisticsQuery = subscriptionFilter.extend({
  period: oneOf(["hour", "day", "week"]).default("day"),
});
const tally = {
  acknowledged: count,
  failed: count,
  mean_latency_ms: z.number().nullable(),
};
export const statistics = z.object({
  ...tally,
  bucket_seconds: z.int(),
  buckets: z.array(z.object({ start: time, ...tally })).describe("Oldest first. The last is still filling."),
});

export const incidentGroups = z.object({
  groups: z.array(
    z.object({
      subscription: z.string(),
      code: z.enum(incidentCodes),
      count,
      truncated: z.boolean().describe("There may be more: only a subscription's newest 10,000 are counted."),
      oldest_created_at: time,
      last_parked_at: time,
      latest_delivery_id: id.describe("The next two come from its last attempt."),
      http_status: attempt.shape.http_status,
      reason: attempt.shape.reason,
    }),
  ),
});
