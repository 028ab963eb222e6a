import { z } from "zod";
import { operationalEventTypes } from "../built-in-events.ts";
import { defaultBackoff, type RetryPolicy } from "../delivery/retry-policy.ts";
import { httpUrl } from "./connections.ts";
import { count, dryRun, id, name, oneOf, pageQuery, scopeName, time } from "./fields.ts";

const formats = ["weave", "standard", "plain"] as const;
const maxWaitSeconds = 30 * 86_400;
const seconds = z.number().min(0.01).max(maxWaitSeconds);

/** The path and query of a URL as typed. The URL class would resolve dots and escape quotes. */
export function requestTarget(url: string): string {
  const target = url.replace(/^https?:\/\/[^/?#]*/i, "");
  return target.startsWith("/") ? target : `/${target}`;
}

function isSafeTarget(target: string): boolean {
  const decoded = (part: string): string =>
    part.replace(/%([0-9a-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  // Split before decoding, or %3F would hide the rest of the path.
  const [path = ""] = target.split("?");
  return (
    /^\/[!-~]*$/.test(target) &&
    !/[\\#]/.test(target) &&
    /^[ -~\x80-\xff]*$/.test(decoded(target)) &&
    !/^\/\/|[\\#]|\/\.\.([/?]|$)/.test(decoded(path))
  );
}

const targetRule =
  "must start with one / and hold no .. segment, backslash, fragment or control character; percent-encode spaces and other alphabets";

const url = httpUrl
  .regex(/^https?:\/\/[^/\\\s\p{Cc}]+(\/|$)/iu, { error: "must be an http or https URL", abort: true })
  .refine(
    (value) => isSafeTarget(requestTarget(value)) && !value.includes("#"),
    `has a path that ${targetRule}`,
  );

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

const reservedHeader =
  /^(host|connection|keep-alive|upgrade|expect|te|trailer|transfer-encoding|idempotency-key|event-id|event-type|delivery-id|timestamp|signature|(content|proxy|webhook|svix|x-weave)-.*)$/i;

function headerFault(header: string, all: string[]): string | null {
  if (!/^[\w!#$%&'*+.^`|~-]{1,100}$/.test(header)) return "is not a header name";
  if (reservedHeader.test(header)) return "is a header that Weave sets";
  const first = all.find((other) => other.toLowerCase() === header.toLowerCase());
  return first === header ? null : "is given twice, in different letter cases";
}

const headers = z
  .record(
    z.string(),
    z
      .string()
      .max(4_096)
      .regex(/^[ -~]*$/, "must be printable ASCII"),
  )
  .superRefine((record, context) => {
    const names = Object.keys(record);
    if (names.length > 16) context.addIssue("takes at most 16 headers");
    for (const header of names) {
      const fault = headerFault(header, names);
      if (fault) context.addIssue({ code: "custom", path: [header], message: fault });
    }
  });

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

export const reviewedSubscriptionRequest = z.strictObject({
  ...options,
  connection_revision_id: z.guid({ error: "must be a connection's id; or give a url instead" }).toLowerCase(),
  signing_slot: name.default("token"),
  path: z.string().max(2_048).refine(isSafeTarget, targetRule),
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
  active: z.boolean().describe("Whether new events match this revision."),
  paused: z.boolean(),
  project_id: id,
  environment_id: id,
  destination_id: id,
  binding_id: id,
  principal_id: id,
  connection_revision_id: id,
  portal_link_id: id.nullable().describe("The link through which a customer saved it."),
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

export const importEntry = urlSubscriptionRequest.extend({ project: scopeName, environment: scopeName });
export const importRequest = z.strictObject({
  subscriptions: z
    .array(z.unknown())
    .min(1)
    .max(500)
    .describe(
      "Subscriptions by URL, each with a `project` and an `environment`. Each succeeds or fails alone.",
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

export const subscriptionHealth = z.object({
  name: z.string(),
  state: z.enum(["healthy", "degraded", "failing", "blocked", "paused", "disabled"]),
  destination_id: id,
  subscription_id: id,
  project_id: id,
  environment_id: id,
  pause_reason: z.enum(["operator", "gone", "dispatch"]).nullable(),
  failing_since: time.nullable(),
  next_probe_at: time.nullable().describe("Set while the breaker is open."),
  backlog: count,
  oldest_age_seconds: z.number().nullable(),
  open_incidents: count,
  blocked_keys: count.describe("Ordering keys held up by an open incident."),
  recent_attempts: count.describe("In the last 15 minutes, as are the next two."),
  success_rate: z.number().nullable(),
  mean_latency_ms: z.number().nullable(),
});
