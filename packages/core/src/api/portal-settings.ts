import { z } from "zod";
import { oneOf, text } from "./fields.ts";

/** What goes into a content security policy must not be able to end its directive. */
const plainHost = /^(\*\.)?[a-z0-9-]+(\.[a-z0-9-]+)*$/;

function webAddress(given: string): URL | undefined {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  const isWeb = url && /^https?:$/.test(url.protocol) && !url.username && !url.password;
  return isWeb && plainHost.test(url.hostname) ? url : undefined;
}

export const pageUrl = text(2_000)
  .refine(
    (given) => webAddress(given)?.hostname.startsWith("*") === false,
    "must be a whole http or https URL, with a host name and no password",
  )
  .transform((given) => new URL(given).href);

const origin = text(300)
  .refine((given) => {
    const url = webAddress(given);
    return url && url.href === `${url.origin}/` && !/^\*\.[^.]+$/.test(url.hostname);
  }, "must be an origin with no path, such as https://app.example.com or https://*.example.com")
  .transform((given) => new URL(given).origin);

const color = z.string().regex(/^#([0-9A-Fa-f]{3}){1,2}$/, "must be a hex colour, such as #0f766e");
const themes = ["light", "dark"] as const;

export const portalSettingsEdit = z.strictObject({
  origins: z
    .array(origin)
    .max(20)
    .nullish()
    .transform((origins) => (origins === undefined ? undefined : [...new Set(origins)]))
    .optional()
    .describe("The sites that may frame the portal, and call the API with a link's token."),
  name: text(60).nullish().describe("Your product's name."),
  logo_url: pageUrl.nullish(),
  accent_color: color.nullish(),
  dark_accent_color: color
    .nullish()
    .describe("The accent colour for the dark theme. It defaults to `accent_color`."),
  theme: oneOf(themes).nullish().describe("The portal's theme. If it is not set, each customer chooses."),
  return_url: pageUrl
    .nullish()
    .describe(
      "The page that the portal links back to when the customer's link names none, or they have no link.",
    ),
});

export const portalSettings = z.object({
  origins: z.array(z.string()),
  name: z.string().nullable(),
  logo_url: z.string().nullable(),
  accent_color: z.string().nullable(),
  dark_accent_color: z.string().nullable(),
  theme: z.enum(themes).nullable(),
  return_url: z.string().nullable(),
});

/** What the portal's page tells anyone who opens it. */
export type PortalAppearance = Omit<z.output<typeof portalSettings>, "origins">;
