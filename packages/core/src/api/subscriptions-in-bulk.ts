import { z } from "zod";
import { eventTypeDefinition, maxEventTypes } from "./catalogue.ts";
import { count, dryRun, id, scopeName } from "./fields.ts";
import { urlSubscriptionRequest } from "./subscriptions.ts";

// A stray space from a spreadsheet would otherwise make a second customer that looks like the first.
const importedName = scopeName.refine(
  (name) => name === name.trim(),
  "begins or ends with white space. Remove it, or give the id of the scope that has this name",
);

const scopeNames = { project: importedName, environment: importedName };

export const importEntry = urlSubscriptionRequest.extend({
  ...scopeNames,
  portal: z.boolean().default(false),
  enabled: z.boolean().default(true),
});
export const importRequest = z
  .strictObject({
    subscriptions: z
      .array(z.unknown())
      .min(1)
      .max(500)
      .optional()
      .describe(
        "Subscriptions by URL, each with a `project`, an `environment` and, to hand it to that environment's portal links, `portal: true`. `enabled: false` imports it disabled. Each succeeds or fails by itself.",
      ),
    scopes: z
      .array(z.strictObject(scopeNames))
      .min(1)
      .max(500)
      .optional()
      .describe("Projects and environments to create even if they have no subscription."),
    overwrite: z
      .boolean()
      .default(false)
      .describe(
        "Apply a line even if its subscription has since been edited, disabled or deleted, or had its secret rotated.",
      ),
    dry_run: dryRun,
    assume_event_types: z
      .array(eventTypeDefinition.shape.name)
      .max(maxEventTypes)
      .optional()
      .describe("For a dry run: event types that you will add to the catalogue before the real import."),
  })
  .refine(({ dry_run, assume_event_types }) => dry_run || !assume_event_types, {
    path: ["assume_event_types"],
    error: "needs dry_run. For a real import, add the types to the catalogue first",
  })
  .refine(({ subscriptions, scopes }) => subscriptions ?? scopes, {
    path: ["subscriptions"],
    error: "is required",
  });
const outcomes = z.array(
  z.object({
    result: z.enum(["created", "updated", "unchanged", "failed"]),
    error: z.string().optional(),
    kept: z
      .string()
      .optional()
      .describe("The later change to the subscription that kept this line from being applied."),
  }),
);
export const importResults = z.object({ results: outcomes, scopes: outcomes.optional() });

export const transferRequest = z.strictObject({ from_principal_id: id, dry_run: dryRun });
export const transferResults = z.object({
  transferred: count,
  skipped: z.array(z.object({ id, name: z.string(), error: z.string() })),
});
