// A subscription's settings in words, for its page, its history and the report of a conflict.
import { appearance } from "../portal/appearance.tsx";
import { worded } from "../portal/place.ts";
import type { Subscription } from "../session/session.ts";
import { formatDuration } from "../ui/format.ts";
import { describeAuth, describeTls, signings } from "./credential-wording.ts";

export const formats: Record<Subscription["format"], string> = {
  standard: "Standard Webhooks",
  plain: "Plain",
  weave: "Weave",
  cloudevents: "CloudEvents",
  slack: "Slack message",
};

const staff = worded("An operator", appearance.name ?? "Support");

export function targetOf({ url, path }: Subscription): string {
  return url ?? `${path} on a reviewed connection`;
}

export function describeRetries(retry: Subscription["retry"]): string {
  if ("delays_seconds" in retry)
    return retry.delays_seconds.length === 0
      ? "None"
      : `After ${retry.delays_seconds.map(formatDuration).join(", ")}`;
  const [from, to, until] = [retry.initial_seconds, retry.ceiling_seconds, retry.give_up_seconds].map(
    formatDuration,
  );
  return `From ${from} to ${to} apart, for ${until}`;
}

interface Setting {
  label: string;
  /** Null while it is not set. A setting whose value is secret has no text. */
  text?(subscription: Subscription): string | null;
  /** What not being set means. */
  unset?: string;
}

/** By the API's names, which are also those in a revision's `changes`. */
const settings: Record<string, Setting> = {
  url: { label: "URL", text: ({ url }) => url },
  path: { label: "Path", text: ({ path }) => path },
  connection_revision_id: { label: "Connection" },
  filter: { label: "Filter", text: ({ filter }) => filter && JSON.stringify(filter) },
  description: { label: "Description", text: ({ description }) => description },
  event_types: { label: "Events", text: ({ event_types }) => event_types.join(", ") },
  format: { label: "Format", text: ({ format }) => formats[format] },
  envelope: { label: "Envelope", text: ({ envelope }) => (envelope ? "On" : "Off") },
  header_prefix: { label: "Header prefix", text: ({ header_prefix }) => header_prefix },
  statuses: { label: "Accepts", text: ({ statuses }) => statuses?.join(", ") ?? "Any 2xx" },
  retry: { label: "Retries", text: ({ retry }) => describeRetries(retry) },
  timeout_seconds: {
    label: "Timeout",
    text: ({ timeout_seconds: seconds }) => (seconds === null ? null : formatDuration(seconds)),
    unset: "Default",
  },
  rate_limit_per_second: {
    label: "Rate limit",
    text: ({ rate_limit_per_second: rate }) => (rate === null ? null : `${rate} a second`),
  },
  ordered: {
    label: "Order",
    text: ({ ordered }) => (ordered ? "One at a time for each key" : null),
    unset: "Any",
  },
  disable_after_days: {
    label: "Auto-disable",
    text: ({ disable_after_days: days }) =>
      days === null ? null : `After failing for ${formatDuration(days * 86_400)}`,
    unset: "Never",
  },
  keep_responses: {
    label: "Failed responses",
    text: ({ keep_responses }) => (keep_responses ? "First 1 KiB kept" : null),
    unset: "Not kept",
  },
  send_traceparent: {
    label: "Trace context",
    text: ({ send_traceparent }) => (send_traceparent ? "Sent" : null),
    unset: "Not sent",
  },
  metadata: {
    label: "Metadata",
    text: ({ metadata }) =>
      Object.entries(metadata)
        .map(([key, value]) => `${key} = ${value}`)
        .join("\n") || null,
  },
  portal: {
    label: "Managed by",
    text: ({ portal }) => (portal ? worded("The customer", "You") : null),
    unset: staff,
  },
  signing: { label: "Signing", text: ({ signing }) => signings[signing] },
  auth: { label: "Authentication", text: describeAuth },
  tls: { label: "Certificates", text: describeTls },
  headers: { label: "Headers" },
  secret: { label: "Signing secret" },
};

/** The label and text of each of these settings that is set. */
export function describeSettings(subscription: Subscription, fields: string[]): [string, string][] {
  return fields.flatMap((field): [string, string][] => {
    const text = settings[field]?.text?.(subscription);
    return text ? [[labelOf(field), text]] : [];
  });
}

function labelOf(field: string): string {
  return settings[field]?.label ?? field.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
}

/** One line, such as "Timeout: 5 s → 15 s". */
export function describeChange(field: string, before: Subscription | undefined, after: Subscription): string {
  const { text, unset = "None" } = settings[field] ?? {};
  const [from, to] = [before, after].map((one) => one && text && (text(one) ?? unset).replaceAll("\n", ", "));
  return from && from !== to ? `${labelOf(field)}: ${from} → ${to}` : `${labelOf(field)} changed`;
}

export function editorOf({ changed_by: { through, name } }: Subscription): string {
  if (through === "portal") return worded("The customer, in the portal", "Your team");
  const who = name ?? staff;
  return through === "import" ? `${who}, by import` : who;
}
