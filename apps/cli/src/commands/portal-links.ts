import { createScope, type Family, field, list, onOne } from "./definition.ts";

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
        createScope,
        field("--read-only", "the customer can look, but not change anything or see a secret"),
        field("--return-url <url>", "the page of yours that the portal leads back to"),
        field("--actor <text>", "who it is for, which the audit trail shows"),
      ],
      examples: ["--project cus_42 --environment live --event-types 'invoice.*'"],
    },
    list("listPortalLinks", "List portal links", "id status actor read_only event_types expires_at revoked_at"),
    onOne("revoke", "link-id", "revokePortalLink", "Revoke a link; its subscriptions keep delivering"),
  ],
};

// biome-ignore format: a table
export const portal: Family = {
  name: "portal",
  summary: "Brand the customer portal, and choose who may embed it",
  commands: [
    { name: "read", summary: "Show the tenant's portal settings", operation: "readPortalSettings", examples: [""] },
    {
      name: "set", summary: "Change the given settings, and keep the others", operation: "updatePortalSettings",
      fields: [
        field("--origins <origins...>", "every site that may frame it, and call the API with a link's token", "list"),
        field("--name <name>", "your product's name"),
        field("--logo-url <url>", "the address of your logo"),
        field("--accent-color <color>", "such as '#0f766e'"),
        field("--dark-accent-color <color>", "the same, for the dark theme"),
        field("--theme <theme>", "light or dark (default: each customer chooses)"),
        field("--return-url <url>", "the way back for a customer who has no link"),
        field("--reset <fields...>", "settings to clear, such as logo-url", "nulls", ""),
      ],
      examples: ["--origins https://app.example.com --name Acme --accent-color '#0f766e'", "--reset logo-url"],
    },
  ],
};
