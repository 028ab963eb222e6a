import { createScope, type Family, field, list, onOne } from "./definition.ts";

// biome-ignore format: a table
export const portalLinks: Family = {
  name: "portal-links",
  summary: "Let a customer manage their own subscriptions",
  commands: [
    {
      name: "create", summary: "Create a link to a customer's portal; the link is shown only once", operation: "createPortalLink",
      fields: [
        field("--event-types <types...>", "what the customer may subscribe to: names, invoice.* or * (default: the catalogue)", "list"),
        field("--expires-in-seconds <seconds>", "how long the link works, up to a week (default: 3600)", "number"),
        createScope,
        field("--read-only", "the customer can look, but not change anything or see a secret"),
        field("--return-url <url>", "the page in your application that the portal links back to"),
        field("--actor <text>", "who the link is for, as the audit trail should name them"),
      ],
      examples: ["--project cus_42 --environment live --event-types 'invoice.*'"],
    },
    list("listPortalLinks", "List portal links", "id status actor read_only event_types expires_at revoked_at"),
    onOne("revoke", "link-id", "revokePortalLink", "Revoke a link; subscriptions created with it keep working"),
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
        field("--origins <origins...>", "all the sites that may embed the portal, or call the API with a link's token", "list"),
        field("--name <name>", "your product's name"),
        field("--logo-url <url>", "the address of your logo"),
        field("--accent-color <color>", "the accent colour, such as '#0f766e'"),
        field("--dark-accent-color <color>", "the accent colour for the dark theme"),
        field("--theme <theme>", "light or dark (default: each customer chooses)"),
        field("--return-url <url>", "the page that the portal links back to when a link names none"),
        field("--reset <fields...>", "settings to clear, such as logo-url", "nulls", ""),
      ],
      examples: ["--origins https://app.example.com --name Acme --accent-color '#0f766e'", "--reset logo-url"],
    },
  ],
};
