import { z } from "zod";
import { identity } from "./access.ts";
import { createScope, id, text, time } from "./fields.ts";
import { pageUrl } from "./portal-settings.ts";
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
  create_scope: createScope,
  read_only: z
    .boolean()
    .default(false)
    .describe("The customer can look, but not change anything or see a secret."),
  return_url: pageUrl.optional().describe("The page in your application that the portal links back to."),
  actor: text(200).optional().describe("Who it is for, such as a user's id. The audit trail shows it."),
});
export const portalLink = z.object({
  id,
  event_types: z.array(z.string()),
  read_only: z.boolean(),
  return_url: z.string().nullable(),
  actor: z.string().nullable(),
  status: z
    .enum(["active", "expired", "revoked", "ended"])
    .describe(
      "`ended` means that the token that created the link no longer works, or no longer has the roles that the link needs.",
    ),
  created_at: time,
  expires_at: time,
  revoked_at: time.nullable(),
});
export const issuedPortalLink = portalLink.extend({
  url: z
    .string()
    .describe("Opens the portal with the customer signed in. It is returned only in this response."),
  token: z.string().describe("A bearer token that gives the same access through the API."),
});

export const session = identity.extend({
  tenant_id: id,
  project_id: id,
  environment_id: id,
  scope: z.string().describe("`tenant/project/environment`, by names."),
  portal_link: portalLink
    .pick({ id: true, event_types: true, expires_at: true, read_only: true, return_url: true, actor: true })
    .nullable(),
  subscription_defaults: subscriptionDefaults,
});
