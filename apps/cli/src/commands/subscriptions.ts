import { isSignedAsStandard } from "@weave-outbox/core/format-names";
import { describeBulk } from "../output/bulk-result.ts";
import { dryRun, type Family, field, list, onOne, type RemoteCommand } from "./definition.ts";
import { bulk, timeRange } from "./deliveries.ts";
import { receiverCredentials } from "./receiver-credentials.ts";

// biome-ignore format: a table
export const defaultableSettings = [
  field("--format <format>", "the request format: standard, weave, plain, cloudevents or slack"),
  field("--no-envelope", "for format standard: send the event's data as the whole body"),
  field("--header-prefix <prefix>", "for format standard: how header names start, webhook or svix"),
  field("--retry-delays <seconds...>", "retry on a fixed schedule: the wait before each retry", "numbers", "retry.delays_seconds"),
  field("--retry-initial <seconds>", "the first wait of an exponential schedule", "number", "retry.initial_seconds"),
  field("--retry-factor <factor>", "what each wait is multiplied by to get the next", "number", "retry.factor"),
  field("--retry-ceiling <seconds>", "the longest wait between retries", "number", "retry.ceiling_seconds"),
  field("--retry-give-up <seconds>", "how long to keep retrying before the delivery becomes an incident", "number", "retry.give_up_seconds"),
  field("--timeout-seconds <seconds>", "how long to wait for the receiver's response, up to 30", "number"),
  field("--keep-responses", "with --url: keep the first 1 KiB of each failed response, encrypted"),
];

// biome-ignore format: a table
const selection = [
  field("--event-types <types...>", "the event types to send: exact names, prefixes such as 'invoice.*', or '*' for all", "list"),
  field("--filter <json>", `only events whose data or tags match, such as '{"region": "eu"}'`, "object"),
];

// biome-ignore format: a table
const settings = [
  ...selection,
  field("--url <url>", "the endpoint that receives the events"),
  field("--secret <secret>", "with --url: a signing secret that the receiver already has (default: a random one)"),
  field("--header <header...>", "with --url: 'Name: value', sent with every request", "headers", "headers"),
  ...receiverCredentials,
  field("--connection-revision-id <id>", "a reviewed connection, in place of --url"),
  field("--path <path>", "with a connection: the path on its origin"),
  field("--signing-slot <slot>", "with a connection: its secret slot (default: token)"),
  ...defaultableSettings,
  field("--statuses <statuses...>", "the 2xx statuses that count as success", "numbers"),
  field("--rate-limit-per-second <rate>", "send at most this many requests a second", "number"),
  field("--ordered", "deliver events that share an ordering key in order"),
  field("--disable-after-days <days>", "disable the subscription once it has been failing for this long", "number"),
  field("--portal", "with --url: let the customer manage it in their portal"),
  field("--send-traceparent", "send an event's trace context on to the receiver"),
  field("--description <text>", "what it is for"),
  field("--metadata <pairs...>", "your own notes, as key=value", "pairs"),
  field("--if-revision <number>", "fail unless the subscription is at this revision; 0 means that it must not exist yet", "number"),
];

// biome-ignore format: a table
const removals = [
  field("--remove-header <names...>", "stop sending these headers", "nulls", "headers"),
  field("--remove-metadata <keys...>", "remove these keys", "nulls", "metadata"),
  field("--reset <fields...>", "put fields back to their defaults, such as timeout_seconds, ordered, auth or tls", "nulls", ""),
];

/** Which secret a receiver must hold, and when. */
const whichSecretSigns: RemoteCommand["advice"] = ({ format, signs_from, previous = [] }) => {
  const until = previous
    .map(({ expires_at }) => expires_at)
    .sort()
    .at(-1);
  if (!until) return undefined;
  return format && isSignedAsStandard(format)
    ? `Requests carry a signature for each secret, so the receiver can change to the new one at any time before ${until}.`
    : `Format ${format} has one signature. The previous secret signs until ${signs_from}, and the new one only from then, so the receiver must accept both by that time.`;
};

// biome-ignore format: a table
export const subscriptions: Family = {
  name: "subscriptions",
  summary: "Choose which events go to which endpoints",
  commands: [
    {
      name: "save", summary: "Create a subscription, or replace its settings", operation: "saveSubscription",
      fields: [field("--name <name>", "the subscription's name; if it exists, all its settings are replaced"), ...settings],
      examples: ["--name orders --url https://receiver.example.com/hooks --event-types '*'", "--request subscription.json --output json"],
    },
    list("listSubscriptions", "List subscriptions, with a row for each revision of their settings", "id name revision active paused format event_types url", {
      fields: [field("--name <name>", "only revisions with this name")],
    }),
    onOne("read", "name-or-id", "readSubscription", "Show a subscription by its name, or one revision by its id"),
    onOne("update", "name-or-id", "updateSubscription", "Change some of a subscription's settings, and keep the others", {
      fields: [...settings, ...removals],
      examples: ["orders --timeout-seconds 15", "orders --header 'X-Api-Key: 1234' --remove-header X-Old-Key --if-revision 3"],
    }),
    onOne("disable", "name-or-id", "disableSubscription", "Disable a subscription, so that it gets no new events; if it is by URL, its waiting deliveries become incidents"),
    onOne("enable", "name-or-id", "enableSubscription", "Enable a disabled subscription", {
      advice: ({ id }) => `It gets new events from now on. To send the events that it did not get while it was disabled: weave subscriptions replay ${id} --include-unmatched --since TIME`,
    }),
    onOne("delete", "name-or-id", "deleteSubscription", "Delete a subscription and its secrets"),
    list("listSubscriptions", "Show who changed what in a subscription", "revision created_at changed_by.name changed_by.through changes", {
      name: "history", fields: [field("<name>", "the subscription's name")], examples: ["orders"],
      whenEmpty: (name) => `There is no subscription "${name}" in this environment. To see the names: weave subscriptions health`,
    }),
    onOne("pause", "name-or-id", "pauseSubscription", "Pause a subscription; its events wait until it is resumed"),
    onOne("resume", "name-or-id", "resumeSubscription", "Resume a paused subscription"),
    onOne("test", "name-or-id", "testSubscription", "Send a test event to a subscription", {
      fields: [field("--event-type <type>", "send this type's example from the catalogue")],
      advice: ({ id }) => `To see the result: weave deliveries list --event-id ${id}`,
      examples: ["orders", "orders --event-type invoice.paid"],
    }),
    {
      name: "try-filter", summary: "Show which recent events a filter would let through", operation: "tryFilter",
      fields: selection,
      examples: [`--event-types 'order.*' --filter '{"total": {"$gte": 100}}'`],
    },
    onOne("secret", "name-or-id", "revealSecret", "Show the signing secret, and record that in the audit trail", { advice: whichSecretSigns }),
    onOne("rotate-secret", "name-or-id", "rotateSecret", "Replace the signing secret, while the old one keeps working for a time", {
      fields: [
        field("--overlap-seconds <seconds>", "how long requests are still signed with the old secret (default: 86400)", "number"),
        field("--secret <secret>", "the new secret (default: a random one)"),
        field("--expire-previous", "stop using every earlier secret now, for example after a leak"),
      ],
      advice: whichSecretSigns,
      examples: ["orders --overlap-seconds 3600", "orders --expire-previous"],
    }),
    onOne("replay", "name-or-id", "replaySubscription", "Send a subscription the past events that it has not received", {
      fields: [
        ...timeRange,
        field("--event-id <id>", "only this event"),
        field("--include-delivered", "also resend events that were already delivered"),
        field("--include-unmatched", "also send stored events that match it now but did not when they were emitted"),
        ...bulk,
      ],
      text: describeBulk("replay", "Replayed", "event"),
      advice: ({ processed, skipped = {} }) => processed || Object.keys(skipped).length > 0
        ? undefined
        : "No event matched. --event-id takes an event's id, not a delivery's. For events that it never got, add --include-unmatched.",
      examples: ["orders --since 2026-10-20 --dry-run", "orders --include-unmatched --since 2026-10-01"],
    }),
    list("listSubscriptionHealth", "Show the health of one subscription, or of all", "project_name environment_name name state backlog oldest_age_seconds open_incidents success_rate mean_latency_ms failing_since last_failure.http_status last_failure.reason", {
      name: "health", id: "[name-or-id]", withId: "readSubscriptionHealth", tenantWide: "listTenantSubscriptionHealth",
      fields: [field("--state <states...>", "only those in these states: healthy, degraded, failing, blocked, paused or disabled", "list")],
      examples: ["orders", "--all-projects --all", "--all-projects --state failing,blocked"],
    }),
    {
      name: "transfer", summary: "Become the owner of another principal's subscriptions on reviewed connections", operation: "transferSubscriptions",
      fields: [field("--from <principal-id>", "their current owner", "text", "from_principal_id"), dryRun],
      examples: ["--from PRINCIPAL_ID --dry-run"],
    },
  ],
};
