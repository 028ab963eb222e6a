import type { BulkResult } from "@weave-outbox/sdk";
import { attemptCommands } from "./attempts.ts";
import { dryRun, type Family, field, list, onOne } from "./definition.ts";

export const timeRange = [
  field("--since <time>", "made at or after this date, or time with a zone"),
  field("--until <time>", "made before this date, or time with a zone"),
];

export const bulk = [
  dryRun,
  field("--as-of <time>", "a dry run's as_of: act only on what it counted"),
  field("--cursor <cursor>", "resume where an interrupted run stopped"),
];

const byName = field("--subscription <name>", "every revision with this name");

const filter = [
  byName,
  field("--subscription-id <id>", "one revision"),
  field("--event-id <id>", "one event"),
  field("--event-type <type>", "one event type, or a prefix such as 'order.*'"),
  ...timeRange,
  field("--status <status>", "pending, leased, retry, delivered or incident"),
  field("--closed <true|false>", "only closed incidents, or only open ones"),
  field("--code <code>", "incidents with this code, such as RECEIVER_FAILURE"),
  field("--http-status <status>", "the last attempt got this response, such as 503", "number"),
  field("--reason <reason>", "the last attempt failed for this reason, such as timeout"),
];

function goesNow({ id }: { id?: string }): string {
  return `It goes now, unless its subscription is paused. To see how it went: weave deliveries history ${id}`;
}

function afterRetryingAll({ processed, skipped = {} }: Partial<BulkResult>): string | undefined {
  if (skipped.binding_revoked)
    return "Some were for a revoked binding. Send those with: weave subscriptions replay NAME";
  if (skipped.authority_revoked)
    return "Some were skipped because their owner lacks a grant. Restore it, and run this again.";
  if (skipped.subscription_disabled)
    return "Some were skipped because their subscription is disabled. Enable it, and run this again.";
  return processed ? undefined : "No open incident matched. For deliveries in status retry, use hasten-all.";
}

// biome-ignore format: a table
export const deliveries: Family = {
  name: "deliveries",
  summary: "Inspect deliveries and recover from incidents",
  commands: [
    list("listDeliveries", "List deliveries, newest first", "id status code attempts event_type subscription_name created_at closed_at http_status reason blocked_by", {
      tenantWide: "listTenantDeliveries",
      fields: filter,
      examples: ["--status incident --since 2026-10-20", "--all-projects --all --output json"],
    }),
    onOne("read", "delivery-id", "readDelivery", "Show a delivery"),
    list("deliveryAttempts", "List a delivery's attempts, oldest first", "generation outcome http_status reason duration_ms started_at provider_version revision", {
      name: "history", id: "<delivery-id>", examples: ["DELIVERY_ID"],
    }),
    ...attemptCommands,
    onOne("retry", "delivery-id", "retryDelivery", "Give an incident one more attempt", { advice: goesNow }),
    onOne("hasten", "delivery-id", "hastenDelivery", "Make a waiting delivery's next attempt now", { advice: goesNow }),
    onOne("resend", "delivery-id", "resendDelivery", "Send a delivered event once more", { advice: goesNow }),
    onOne("close", "delivery-id", "closeDelivery", "Give up on an unfinished delivery or an incident"),
    {
      name: "statistics", summary: "Count attempts over time, by outcome", operation: "readStatistics", tenantWide: "readTenantStatistics",
      fields: [byName, field("--period <period>", "the last hour, day or week (default: day)")],
      examples: ["--period hour", "--all-projects"],
    },
    {
      name: "incidents", summary: "Count open incidents by subscription and cause", operation: "listIncidentGroups",
      fields: [byName], examples: [""],
    },
    {
      name: "retry-all", summary: "Retry every open incident that matches",
      operation: "retryDeliveries", tenantWide: "retryTenantDeliveries",
      fields: [...filter, ...bulk],
      advice: afterRetryingAll,
      examples: ["--subscription orders --dry-run", "--all-projects --since 2026-10-20T09:30:00Z"],
    },
    {
      name: "hasten-all", summary: "Make the next attempt now for every waiting delivery that matches",
      operation: "hastenDeliveries", tenantWide: "hastenTenantDeliveries",
      fields: [...filter, ...bulk],
      advice: ({ processed }) => (processed ? "They go now, and pending ones follow, unless their subscription is paused." : undefined),
      examples: ["--subscription orders"],
    },
    {
      name: "close-all", summary: "Close every open incident that matches",
      operation: "closeDeliveries", tenantWide: "closeTenantDeliveries",
      fields: [...filter, field("--include-waiting", "also close what is pending, leased or waiting for a retry"), ...bulk],
      examples: ["--subscription orders --until 2026-10-01", "--event-type 'order.*' --include-waiting --dry-run"],
    },
  ],
};
