import { z } from "zod";
import { time } from "./fields.ts";
import { resettable, subscription, urlSubscriptionRequest } from "./subscriptions.ts";

const defaultable = {
  format: true,
  envelope: true,
  header_prefix: true,
  retry: true,
  timeout_seconds: true,
  keep_responses: true,
} as const;
const settings = urlSubscriptionRequest.pick(defaultable);

export type SubscriptionDefaults = z.output<typeof settings>;

/** Sets each field given. Null removes its default. */
export const subscriptionDefaultsEdit = z.strictObject(resettable(settings.shape));

export const subscriptionDefaults = subscription
  .pick(defaultable)
  .partial()
  .extend({ updated_at: time.nullable().describe("Null if they have never been set.") })
  .describe(
    "The values that a new subscription by URL gets for fields that it leaves out. A field with no default is absent.",
  );
