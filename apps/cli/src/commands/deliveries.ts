import type { BulkResult } from "@weave-outbox/sdk";
import { describeBulk } from "../output/bulk-result.ts";
import { attemptCommands } from "./attempts.ts";
import { dryRun, type Family, field, list, onOne } from "./definition.ts";

export const timeRange = [
  field(
    "--since <time>",
    "only those created at or after this time, such as 2026-10-20 or 2026-10-20T09:30:00Z",
  ),
  field("--until <time>", "only those created before this time"),
];

export const bulk = [
  dryRun,
  field("--as-of <time>", "act only on what a dry run counted; pass the time that it printed"),
  field("--cursor <cursor>", "resume where an interrupted run stopped"),
];

const byName = field("--subscription <name>", "only deliveries to this subscription");

const filter = [
  byName,
  field("--subscription-id <id>", "one revision"),
  field("--event-id <id>", "one event"),
  field("--event-type <type>", "only this event type, or a prefix such as 'order.*'"),
  ...timeRange,
  field(
    "--status <status>",
    "pending, leased (being sent), retry, delivered or incident (failed, and no longer retried)",
  ),
  field("--closed <true|false>", "true for only closed incidents, or false for only open ones"),
  field("--code <code>", "only incidents with this code, such as RECEIVER_FAILURE"),
  field(
    "--http-status <status>",
    "only those whose last attempt got this HTTP status, such as 503",
    "number",
  ),
  field("--reason <reason>", "only those whose last attempt failed for this reason, such as timeout"),
];

function goesNow({ id }: { id?: string }): string {
  return `It will be sent now, unless its subscription is paused. To see the result: weave deliveries history ${id}`;
}

function afterRetryingAll({ processed, skipped = {} }: Partial<BulkResult>): string | undefined {
  if (skipped.binding_revoked)
    return "Some were skipped because their binding was revoked. Send those with: weave subscriptions replay NAME";
  if (skipped.authority_revoked)
    return "Some were skipped because their owner lacks a grant. Restore it, and run this again.";
  if (skipped.subscription_disabled)
    return "Some were skipped because their subscription is disabled. Enable it, and run this again.";
  return processed ? undefined : "No open incident matched. For deliveries in status retry, use hasten-all.";
}

// biome-ignore format: a table
export const deliveries: Family = {
  name: "deliveries",
  summary: "See what was sent, and retry what failed",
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
    onOne("retry", "delivery-id", "retryDelivery", "Retry a failed delivery (an incident) once", { advice: goesNow }),
    onOne("hasten", "delivery-id", "hastenDelivery", "Send a delivery now, instead of waiting for its next retry", { advice: goesNow }),
    onOne("resend", "delivery-id", "resendDelivery", "Send a delivery again after it has succeeded", { advice: goesNow }),
    onOne("close", "delivery-id", "closeDelivery", "Close an unfinished delivery or an incident, without sending it"),
    {
      name: "statistics", summary: "Count attempts over time, grouped by outcome", operation: "readStatistics", tenantWide: "readTenantStatistics",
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
      text: describeBulk("retry", "Retried", "delivery"),
      fields: [...filter, ...bulk],
      advice: afterRetryingAll,
      examples: ["--subscription orders --dry-run", "--all-projects --since 2026-10-20T09:30:00Z"],
    },
    {
      name: "hasten-all", summary: "Send every matching delivery now, instead of waiting for its next retry",
      operation: "hastenDeliveries", tenantWide: "hastenTenantDeliveries",
      text: describeBulk("hasten", "Hastened", "delivery"),
      fields: [...filter, ...bulk],
      advice: ({ processed }) => (processed ? "They will be sent now, followed by the pending ones, unless their subscription is paused." : "No waiting delivery was hastened. For incidents, use retry-all."),
      examples: ["--subscription orders"],
    },
    {
      name: "close-all", summary: "Close every open incident that matches",
      operation: "closeDeliveries", tenantWide: "closeTenantDeliveries",
      text: describeBulk("close", "Closed", "delivery"),
      fields: [...filter, field("--include-waiting", "also close deliveries that are pending, being sent or waiting for a retry"), ...bulk],
      examples: ["--subscription orders --until 2026-10-01", "--event-type 'order.*' --include-waiting --dry-run"],
    },
  ],
};
