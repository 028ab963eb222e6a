import { z } from "zod";
import { count, dryRun, id, scopeName } from "./fields.ts";
import { urlSubscriptionRequest } from "./subscriptions.ts";

export const importEntry = urlSubscriptionRequest.extend({
  project: scopeName,
  environment: scopeName,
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
  dry_run: dryRun,
});
export const importResults = z.object({
  results: z.array(
    z.object({ result: z.enum(["created", "updated", "unchanged", "failed"]), error: z.string().optional() }),
  ),
});

export const transferRequest = z.strictObject({ from_principal_id: id, dry_run: dryRun });
export const transferResults = z.object({
  transferred: count,
  skipped: z.array(z.object({ id, name: z.string(), error: z.string() })),
});
