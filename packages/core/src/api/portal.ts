import { z } from "zod";
import { identity } from "./access.ts";
import { id, time } from "./fields.ts";
import { subscriptionDefaults } from "./subscription-defaults.ts";
import { eventTypes } from "./subscriptions.ts";

export const portalLinkRequest = z.strictObject({
  event_types: eventTypes
    .optional()
    .describe(
      "What the customer may subscribe to: exact names, `invoice.*` or `*`. The default is every type now in the catalogue.",
    ),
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
  subscription_defaults: subscriptionDefaults,
});
