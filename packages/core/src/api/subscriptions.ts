import { z } from "zod";
import { operationalEventTypes } from "../built-in-events.ts";
import { defaultBackoff, type RetryPolicy } from "../delivery/retry-policy.ts";
import { id, name, oneOf, pageQuery, time } from "./fields.ts";
import { headers, path, url } from "./targets.ts";

const formats = ["weave", "standard", "plain"] as const;
const maxWaitSeconds = 30 * 86_400;
const seconds = z.number().min(0.01).max(maxWaitSeconds);

export const eventTypes = z
  .array(
    z
      .string()
      .max(200)
      .regex(
        /^([A-Za-z0-9_-]+\.)*([A-Za-z0-9_-]+|\*)$/,
        "must be an event type, a prefix such as invoice.*, or *",
      )
      .refine(
        (type) => !type.startsWith("weave.") || (operationalEventTypes as readonly string[]).includes(type),
        `must be one of ${operationalEventTypes.join(", ")}: wildcards match application events only`,
      ),
  )
  .min(1)
  .max(256);

const retry = z
  .strictObject({
    delays_seconds: z.array(z.number().min(0).max(maxWaitSeconds)).max(100),
    initial_seconds: seconds,
    factor: z.number().min(1).max(100),
    ceiling_seconds: seconds,
    give_up_seconds: seconds,
  })
  .partial()
  .refine((policy) => !policy.delays_seconds || Object.keys(policy).length === 1, {
    error: "takes either delays_seconds or the exponential fields, not both",
  })
  .transform(
    ({ delays_seconds, ...backoff }): RetryPolicy =>
      delays_seconds ? { delays_seconds } : { ...defaultBackoff, ...backoff },
  );

const secret = z.string().max(512);

const options = {
  name,
  event_types: eventTypes,
  statuses: z.array(z.int().min(200).max(299)).min(1).max(100).optional(),
  format: oneOf(formats).optional(),
  retry: retry.optional(),
  timeout_seconds: z.number().min(0.1).max(30).optional(),
  envelope: z.boolean().optional(),
  header_prefix: oneOf(["webhook", "svix"]).optional(),
  rate_limit_per_second: z.number().min(0.01).max(100_000).optional(),
  ordered: z.boolean().optional(),
};

const reviewedSubscriptionRequest = z.strictObject({
  ...options,
  connection_revision_id: z.guid({ error: "must be a connection's id; or give a url instead" }).toLowerCase(),
  signing_slot: name.default("token"),
  path,
});

export const urlSubscriptionRequest = z.strictObject({
  ...options,
  url,
  secret: secret.optional().describe("One that the receiver already holds. Otherwise one is made, or kept."),
  headers: headers.optional().describe("Sent with every request, and never shown again. Kept when left out."),
});

export const subscriptionRequest = z.union([reviewedSubscriptionRequest, urlSubscriptionRequest], {
  error: "must give either a url, or a connection_revision_id and a path",
});

export const subscription = z.object({
  id,
  name: z.string(),
  revision: z.int(),
  kind: z.enum(["url", "reviewed"]).describe("By URL, or on a reviewed connection."),
  active: z.boolean().describe("Whether new events match this revision."),
  paused: z.boolean(),
  project_id: id,
  environment_id: id,
  destination_id: id,
  binding_id: id.nullable().describe("Null by URL."),
  principal_id: id,
  connection_revision_id: id.nullable().describe("Null by URL."),
  portal: z.boolean().describe("Whether it was saved through a portal link, or imported for the portal."),
  signing_slot: z.string().nullable(),
  url: z.string().nullable(),
  path: z.string(),
  event_types: z.array(z.string()),
  statuses: z.array(z.int()).nullable().describe("Null accepts any 2xx."),
  format: z.enum(formats),
  envelope: z.boolean(),
  header_prefix: z.enum(["webhook", "svix"]),
  retry: z.union([
    z.object({ delays_seconds: z.array(z.number()) }),
    z.object({
      initial_seconds: z.number(),
      factor: z.number(),
      ceiling_seconds: z.number(),
      give_up_seconds: z.number(),
    }),
  ]),
  timeout_seconds: z.number().nullable(),
  rate_limit_per_second: z.number().nullable(),
  ordered: z.boolean(),
  created_at: time,
});
export const savedSubscription = subscription.extend({ secret: z.string().optional() });
export const subscriptionQuery = pageQuery.extend({ name: name.optional() });

export const rotationRequest = z.strictObject({
  overlap_seconds: z.number().min(0).max(maxWaitSeconds).default(86_400),
  secret: secret.optional(),
  expire_previous: z.boolean().default(false).describe("End every earlier secret now, as after a leak."),
});
export const revealedSecret = z.object({
  secret: z.string(),
  previous: z.array(z.object({ secret: z.string(), expires_at: time })),
});
