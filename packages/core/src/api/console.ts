import { z } from "zod";
import { incidentCodes } from "../delivery/codes.ts";
import { identity } from "./admin.ts";
import { attempt } from "./deliveries.ts";
import { count, id, name, oneOf, time } from "./fields.ts";
import { eventTypes } from "./subscriptions.ts";

export const portalLinkRequest = z.strictObject({
  event_types: eventTypes.describe("What the customer may subscribe to: exact names, `invoice.*` or `*`."),
  expires_in_seconds: z
    .int()
    .min(1)
    .max(7 * 86_400)
    .default(3_600),
});
export const portalLink = z.object({
  id,
  event_types: z.array(z.string()),
  created_at: time,
  expires_at: time,
  revoked_at: time.nullable(),
});
export const issuedPortalLink = portalLink.extend({
  url: z.string().describe("Opens the portal signed in. Shown only this once."),
  token: z.string().describe("The same access, for the API."),
});

export const session = identity.extend({
  tenant_id: id,
  project_id: id,
  environment_id: id,
  scope: z.string().describe("`tenant/project/environment`, by names."),
  portal_link: portalLink.pick({ id: true, event_types: true, expires_at: true }).nullable(),
});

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
