import { z } from "zod";
import { count, dryRun, id, scopeName } from "./fields.ts";
import { urlSubscriptionRequest } from "./subscriptions.ts";

// A stray space from a spreadsheet would otherwise make a second customer that looks like the first.
const importedName = scopeName.refine(
  (name) => name === name.trim(),
  "begins or ends with white space. Remove it, or give the id of the scope that has this name",
);

export const importEntry = urlSubscriptionRequest.extend({
  project: importedName,
  environment: importedName,
  portal: z.boolean().default(false),
});
export const importRequest = z.strictObject({
  subscriptions: z
    .array(z.unknown())
    .min(1)
    .max(500)
    .describe(
      "Subscriptions by URL, each with a `project`, an `environment` and, to hand it to that environment's portal links, `portal: true`. Each succeeds or fails alone.",
    ),
  overwrite: z
    .boolean()
    .default(false)
    .describe("Also undo edits, rotations, disablings and deletions made since."),
  dry_run: dryRun,
});
export const importResults = z.object({
  results: z.array(
    z.object({
      result: z.enum(["created", "updated", "unchanged", "failed"]),
      error: z.string().optional(),
      kept: z.string().optional().describe("What has happened since, which left this line unapplied."),
    }),
  ),
});

export const transferRequest = z.strictObject({ from_principal_id: id, dry_run: dryRun });
export const transferResults = z.object({
  transferred: count,
  skipped: z.array(z.object({ id, name: z.string(), error: z.string() })),
});
