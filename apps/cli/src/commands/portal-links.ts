import { type Family, field, list, onOne } from "./definition.ts";

// biome-ignore format: a table
export const portalLinks: Family = {
  name: "portal-links",
  summary: "Let a customer manage their own subscriptions",
  commands: [
    {
      name: "create", summary: "Make a link to the portal, which is shown only this once", operation: "createPortalLink",
      fields: [
        field("--event-types <types...>", "what the customer may subscribe to: names, invoice.* or * (default: the catalogue)", "list"),
        field("--expires-in-seconds <seconds>", "up to a week (default: 3600)", "number"),
      ],
      examples: ["--project cus_42 --environment live --event-types 'invoice.*'"],
    },
    list("listPortalLinks", "List portal links", "id event_types expires_at revoked_at"),
    onOne("revoke", "link-id", "revokePortalLink", "Revoke a link; its subscriptions keep delivering"),
  ],
};
