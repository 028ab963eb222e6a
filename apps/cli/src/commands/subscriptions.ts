import { isSignedAsStandard } from "@weave-outbox/core/format-names";
import { dryRun, type Family, field, list, onOne, type RemoteCommand } from "./definition.ts";
import { bulk, timeRange } from "./deliveries.ts";
import { receiverCredentials } from "./receiver-credentials.ts";

// biome-ignore format: a table
export const defaultableSettings = [
  field("--format <format>", "standard, weave, plain, cloudevents or slack"),
  field("--no-envelope", "for standard: send the data alone"),
  field("--header-prefix <prefix>", "for standard: webhook or svix"),
  field("--retry-delays <seconds...>", "a fixed retry schedule", "numbers", "retry.delays_seconds"),
  field("--retry-initial <seconds>", "the first wait of an exponential schedule", "number", "retry.initial_seconds"),
  field("--retry-factor <factor>", "how much each wait grows", "number", "retry.factor"),
  field("--retry-ceiling <seconds>", "the longest wait", "number", "retry.ceiling_seconds"),
  field("--retry-give-up <seconds>", "when to stop and open an incident", "number", "retry.give_up_seconds"),
  field("--timeout-seconds <seconds>", "how long the receiver may take, up to 30", "number"),
  field("--keep-responses", "by URL: keep the first 1 KiB of each failed response, encrypted"),
];

// biome-ignore format: a table
const selection = [
  field("--event-types <types...>", "exact types, prefixes such as 'invoice.*', or '*'", "list"),
  field("--filter <json>", `only events whose data or tags match, such as '{"region": "eu"}'`, "object"),
];

// biome-ignore format: a table
const settings = [
  ...selection,
  field("--url <url>", "where to deliver"),
  field("--secret <secret>", "with --url: a secret that the receiver already holds"),
  field("--header <header...>", "with --url: 'Name: value', sent with every request", "headers", "headers"),
  ...receiverCredentials,
  field("--connection-revision-id <id>", "a reviewed connection, in place of --url"),
  field("--path <path>", "with a connection: the path on its origin"),
  field("--signing-slot <slot>", "with a connection: its secret slot (default: token)"),
  ...defaultableSettings,
  field("--statuses <statuses...>", "the 2xx statuses that acknowledge", "numbers"),
  field("--rate-limit-per-second <rate>", "the most requests a second", "number"),
  field("--ordered", "deliver events that share an ordering key in order"),
  field("--disable-after-days <days>", "disable it once it has failed for this long", "number"),
  field("--portal", "with --url: make it the customer's, to manage through portal links"),
  field("--send-traceparent", "send an event's trace context on to the receiver"),
  field("--description <text>", "what it is for"),
  field("--metadata <pairs...>", "key=value, of your own", "pairs"),
  field("--if-revision <number>", "refuse unless this is the current revision; 0 for a new name", "number"),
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
  summary: "Choose which events go where",
  commands: [
    {
      name: "save", summary: "Save a subscription as a new revision", operation: "saveSubscription",
      fields: [field("--name <name>", "saving a name again replaces all its settings"), ...settings],
      examples: ["--name orders --url https://receiver.example.com/hooks --event-types '*'", "--request subscription.json --output json"],
    },
    list("listSubscriptions", "List subscription revisions", "id name revision active paused format event_types url", {
      fields: [field("--name <name>", "only revisions with this name")],
    }),
    onOne("read", "name-or-id", "readSubscription", "Show a revision by id, or the current one by name"),
    onOne("update", "name-or-id", "updateSubscription", "Change only the given fields", {
      fields: [...settings, ...removals],
      examples: ["orders --timeout-seconds 15", "orders --header 'X-Api-Key: 1234' --remove-header X-Old-Key --if-revision 3"],
    }),
    onOne("disable", "name-or-id", "disableSubscription", "Stop matching new events; by URL, also park the backlog"),
    onOne("enable", "name-or-id", "enableSubscription", "Match and send again after disabling", {
      advice: ({ id }) => `It gets new events from now on. To send what was parked or missed meanwhile: weave subscriptions replay ${id} --include-unmatched --since TIME`,
    }),
    onOne("delete", "name-or-id", "deleteSubscription", "Delete it and its secrets, and free its name"),
    list("listSubscriptions", "Show who changed what in a subscription", "revision created_at changed_by.name changed_by.through changes", {
      name: "history", fields: [field("<name>", "the subscription's name")], examples: ["orders"],
      whenEmpty: (name) => `There is no subscription "${name}" in this environment. To see the names: weave subscriptions health`,
    }),
    onOne("pause", "name-or-id", "pauseSubscription", "Hold deliveries back; they still accrue"),
    onOne("resume", "name-or-id", "resumeSubscription", "Send again after a pause"),
    onOne("test", "name-or-id", "testSubscription", "Send a weave.test event, or an event type's example", {
      fields: [field("--event-type <type>", "send this type's example from the catalogue")],
      advice: ({ id }) => `To see how it went: weave deliveries list --event-id ${id}`,
      examples: ["orders", "orders --event-type invoice.paid"],
    }),
    {
      name: "try-filter", summary: "Show which recent events a filter would let through", operation: "tryFilter",
      fields: selection,
      examples: [`--event-types 'order.*' --filter '{"total": {"$gte": 100}}'`],
    },
    onOne("secret", "name-or-id", "revealSecret", "Reveal the signing secret; this is audited", { advice: whichSecretSigns }),
    onOne("rotate-secret", "name-or-id", "rotateSecret", "Rotate the signing secret, with an overlap", {
      fields: [
        field("--overlap-seconds <seconds>", "how long the old secret still signs (default: 86400)", "number"),
        field("--secret <secret>", "the new secret (default: a random one)"),
        field("--expire-previous", "end every earlier secret now, as after a leak"),
      ],
      advice: whichSecretSigns,
      examples: ["orders --overlap-seconds 3600", "orders --expire-previous"],
    }),
    onOne("replay", "name-or-id", "replaySubscription", "Send the events that it has not delivered", {
      fields: [
        ...timeRange,
        field("--event-id <id>", "only this event"),
        field("--include-delivered", "also send again what has been delivered"),
        field("--include-unmatched", "also send stored events that its types match now, but that it never got"),
        ...bulk,
      ],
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
      name: "transfer", summary: "Take over a principal's subscriptions as new revisions", operation: "transferSubscriptions",
      fields: [field("--from <principal-id>", "their present owner", "text", "from_principal_id"), dryRun],
      examples: ["--from PRINCIPAL_ID --dry-run"],
    },
  ],
};
