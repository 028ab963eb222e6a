import { z } from "zod";
import { operationalEventTypes } from "../built-in-events.ts";
import { defaultBackoff, type RetryPolicy } from "../delivery/retry-policy.ts";
import { formatNames } from "../wire/format-names.ts";
import { eventTypePattern } from "./event-type-names.ts";
import { id, name, oneOf, pageQuery, text, time } from "./fields.ts";
import { filter } from "./filters.ts";
import { authEdit, credentialRequestFields, shownCredentialFields } from "./receiver-credentials.ts";
import { headers, path, url } from "./targets.ts";

const maxWaitSeconds = 30 * 86_400;
const seconds = z.number().min(0.01).max(maxWaitSeconds);

export const eventTypes = z
  .array(
    eventTypePattern.refine(
      (type) => !type.startsWith("weave.") || (operationalEventTypes as readonly string[]).includes(type),
      `must be one of ${operationalEventTypes.join(", ")}: wildcards match application events only`,
    ),
  )
  .min(1)
  .max(256);

const retryFields = z
  .strictObject({
    delays_seconds: z.array(z.number().min(0).max(maxWaitSeconds)).max(100),
    initial_seconds: seconds,
    factor: z.number().min(1).max(100),
    ceiling_seconds: seconds,
    give_up_seconds: seconds,
  })
  .partial();
const retry = retryFields
  .refine((policy) => !policy.delays_seconds || Object.keys(policy).length === 1, {
    error: "takes either delays_seconds or the exponential fields, not both",
  })
  .transform(
    ({ delays_seconds, ...backoff }): RetryPolicy =>
      delays_seconds ? { delays_seconds } : { ...defaultBackoff, ...backoff },
  );

const secret = z.string().max(512);

const metadataKey = text(100);
const metadataValue = z.union([z.literal(""), text(1_000)], {
  error: "must be text of up to 1,000 characters, on one line",
});
const ifRevision = z
  .int()
  .min(0)
  .optional()
  .describe(
    "Refuse with 409 unless this is the current revision's number. 0 means that the name must be new.",
  );

const options = {
  name,
  event_types: eventTypes,
  filter: filter.optional(),
  statuses: z.array(z.int().min(200).max(299)).min(1).max(100).optional(),
  format: oneOf(formatNames).optional(),
  retry: retry.optional(),
  timeout_seconds: z.number().min(0.1).max(30).optional(),
  envelope: z.boolean().optional(),
  header_prefix: oneOf(["webhook", "svix"]).optional(),
  rate_limit_per_second: z.number().min(0.01).max(100_000).optional(),
  ordered: z.boolean().optional(),
  disable_after_days: z
    .number()
    .min(0.00001)
    .max(365)
    .optional()
    .describe("Disable the subscription once it has been failing for this many days."),
  send_traceparent: z.boolean().optional().describe("Send an event's trace context on to the receiver."),
  description: z
    .string()
    .max(1_000)
    .refine(
      (value) => value.isWellFormed() && !/[^\P{Cc}\t\r\n]/u.test(value),
      "must not hold control characters",
    )
    .optional()
    .describe("If you leave it out, the stored value is kept."),
  metadata: z
    .record(metadataKey, metadataValue)
    .refine((record) => Object.keys(record).length <= 50, "takes at most 50 keys")
    .optional()
    .describe("Up to 50 text values of your own. If you leave it out, the stored value is kept."),
  if_revision: ifRevision,
};

export const reviewedSubscriptionRequest = z.strictObject({
  ...options,
  connection_revision_id: z.guid({ error: "must be a connection's id; or give a url instead" }).toLowerCase(),
  signing_slot: name.default("token"),
  path,
});

export const urlSubscriptionRequest = z.strictObject({
  ...options,
  ...credentialRequestFields,
  url: url.describe(
    "The endpoint that receives the events. A user name and password in the URL are moved to `auth`.",
  ),
  secret: secret
    .optional()
    .describe(
      "A signing secret that the receiver already has or, with ed25519, a whsk_ key. If you leave it out, a new subscription gets a random one and an existing one keeps its own.",
    ),
  keep_responses: z.boolean().optional().describe("Keep the first 1 KiB of each failed response, encrypted."),
  headers: headers
    .optional()
    .describe(
      "Sent with every request, and never shown again. If you leave it out, the stored value is kept.",
    ),
  portal: z.boolean().optional().describe("Let the customer manage this subscription through portal links."),
});

export const subscriptionRequest = z.union([reviewedSubscriptionRequest, urlSubscriptionRequest], {
  error: "must give either a url, or a connection_revision_id and a path",
});

export function resettable<Shape extends Record<string, z.ZodType>>(
  shape: Shape,
): { [Key in keyof Shape]: z.ZodOptional<z.ZodNullable<Shape[Key]>> } {
  return Object.fromEntries(Object.entries(shape).map(([key, field]) => [key, field.nullish()])) as never;
}

/** A JSON merge patch of a save's request. The merged request is validated as a save is. */
export const subscriptionEdit = z.strictObject({
  ...resettable(urlSubscriptionRequest.omit({ name: true }).shape),
  url: url.optional(),
  auth: authEdit,
  event_types: eventTypes.optional(),
  secret: secret
    .optional()
    .describe(
      "Replaces every current signing secret at once. To keep the old one working for a time, rotate the secret instead.",
    ),
  connection_revision_id: reviewedSubscriptionRequest.shape.connection_revision_id.optional(),
  signing_slot: name.optional(),
  path: path.optional(),
  retry: retryFields.nullish().describe("Exponential fields that are left out keep their values."),
  headers: z
    .record(z.string(), z.string().nullable())
    .nullish()
    .describe("Sets each header given. Null removes one."),
  metadata: z
    .record(metadataKey, metadataValue.nullable())
    .nullish()
    .describe("Sets each key given. Null removes one."),
  description: options.description.unwrap().nullish(),
  if_revision: ifRevision,
});

export const retrySchedule = z.object({ delays_seconds: z.array(z.number()) });
export const retryBackoff = z.object({
  initial_seconds: z.number(),
  factor: z.number(),
  ceiling_seconds: z.number(),
  give_up_seconds: z.number(),
});

export const subscription = z.object({
  id,
  name: z.string(),
  revision: z.int(),
  kind: z
    .enum(["url", "reviewed"])
    .describe("Whether the subscription sends to a URL of its own or uses a reviewed connection."),
  active: z.boolean().describe("Whether new events match this revision."),
  enabled: z.boolean().describe("Whether new events match the subscription, on its current revision."),
  paused: z.boolean(),
  description: z.string().nullable(),
  metadata: z.record(z.string(), z.string()),
  project_id: id,
  environment_id: id,
  destination_id: id,
  binding_id: id.nullable().describe("Null for a subscription by URL."),
  principal_id: id,
  connection_revision_id: id.nullable().describe("Null for a subscription by URL."),
  portal: z.boolean().describe("Whether the customer can manage this subscription through portal links."),
  signing_slot: z.string().nullable(),
  url: z.string().nullable(),
  path: z.string(),
  event_types: z.array(z.string()),
  filter: z.record(z.string(), z.unknown()).nullable(),
  statuses: z
    .array(z.int())
    .nullable()
    .describe("The HTTP statuses that count as success. Null means any 2xx."),
  format: z.enum(formatNames),
  envelope: z.boolean(),
  header_prefix: z.enum(["webhook", "svix"]),
  retry: z.union([retrySchedule, retryBackoff]),
  timeout_seconds: z.number().nullable(),
  rate_limit_per_second: z.number().nullable(),
  ordered: z.boolean(),
  disable_after_days: z.number().nullable(),
  keep_responses: z.boolean(),
  send_traceparent: z.boolean(),
  ...shownCredentialFields,
  header_names: z
    .array(z.string())
    .nullable()
    .describe("The names of the custom headers that are sent now. Null if the master key is missing."),
  secret_changed_at: time
    .nullable()
    .describe("When its newest secret was stored. Null on a reviewed connection."),
  changes: z.array(z.string()).describe("The fields in which this revision differs from the one before."),
  changed_by: z.object({
    through: z.enum(["api", "portal", "import"]),
    id: id
      .nullable()
      .describe(
        "The id of the principal or portal link that made the change. An operator's id is hidden from a portal link.",
      ),
    name: z.string().nullable().describe("The principal's name."),
  }),
  created_at: time,
  deleted_at: time.nullable(),
});
export const savedSubscription = subscription.extend({ secret: z.string().optional() });
export const subscriptionQuery = pageQuery.extend({ name: name.optional() });

export const filterTrialRequest = z.strictObject({ event_types: eventTypes, filter });
export const filterTrial = z.object({
  events: z
    .array(z.object({ id, type: z.string(), emitted_at: time, matches: z.boolean() }))
    .describe("The latest 20 application events of those types, among the environment's last 1,000."),
});

export const rotationRequest = z.strictObject({
  overlap_seconds: z.number().min(0).max(maxWaitSeconds).default(86_400),
  secret: secret.optional(),
  expire_previous: z
    .boolean()
    .default(false)
    .describe("Stop using every earlier secret now, for example after a leak."),
});
export const revealedSecret = z.object({
  secret: z
    .string()
    .describe("The newest secret. For an Ed25519 key, this field and `previous` hold only the public key."),
  stored_at: time.describe("When it was stored. A later `secret_changed_at` means that it was replaced."),
  format: z.enum(formatNames),
  signs_from: time.describe(
    "When this secret starts signing. It is in the future while format `plain` or `weave` still signs with an earlier secret.",
  ),
  previous: z.array(
    z.object({
      secret: z.string(),
      expires_at: time,
      signs_from: time
        .nullable()
        .describe(
          "When this secret starts signing. Null, like `signs_until`, if it expires before it would start.",
        ),
      signs_until: time.nullable(),
    }),
  ),
});
