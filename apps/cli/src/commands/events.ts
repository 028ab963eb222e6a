import { describeBulk } from "../output/bulk-result.ts";
import { describeSearch } from "../output/search-results.ts";
import { createScope, type Family, field, list, onOne } from "./definition.ts";
import { bulk, timeRange } from "./deliveries.ts";

// biome-ignore format: a table
export const events: Family = {
  name: "events",
  summary: "Emit, find and erase application events",
  commands: [
    {
      name: "emit", summary: "Emit an event", operation: "emitEvent",
      fields: [
        field("[type]", "the event's type, such as invoice.settled or orders/create"),
        field("--data <json>", "the event's data: any JSON, which is delivered byte for byte", "data"),
        field("--data-file <file>", "read the data from a file, or - for standard input", "data-file", "data"),
        field("--idempotency-key <key>", "makes the emit safe to repeat: the same key and content returns the same event"),
        field("--ordering-key <key>", "events that share this key reach ordered subscriptions in order"),
        field("--tag <tag...>", "up to ten labels for finding the event later, such as order:1042", "texts", "tags"),
        field("--traceparent <context>", "a W3C trace context; the delivery attempts join that trace"),
        createScope,
      ],
      examples: [`invoice.settled --data '{"id":"in_3390"}'`, "invoice.settled --data-file invoice.json --idempotency-key in_3390"],
    },
    {
      name: "emit-batch", summary: 'Emit up to 1,000 events from {"events": [...]}, all or none', operation: "emitEvents",
      fields: [createScope], examples: ["--request events.json"],
    },
    list("listEvents", "List application events, newest first", "id type emitted_at tags idempotency_key ordering_key unmatched", {
      tenantWide: "listTenantEvents",
      fields: [
        field("--tag <tag>", "only events with this tag, such as order:1042"),
        field("--type <type>", "only events of this type"),
        field("--idempotency-key <key>", "only the event with this idempotency key"),
        ...timeRange,
      ],
      examples: ["--tag order:1042 --all-projects", "--type invoice.settled --since 2026-10-20 --all --output json"],
    }),
    {
      name: "search", summary: "Search the tenant for a customer, an id, a key, a tag or a URL", operation: "search",
      fields: [field("[text]", "the text to look for, such as 1042", "text", "q")],
      text: describeSearch,
      examples: ["1042", "hooks.example.com --output json"],
    },
    onOne("read", "event-id", "readEvent", "Show an event with its data"),
    onOne("erase", "event-id", "eraseEvent", "Permanently erase an event and its deliveries"),
    {
      name: "erase-all", summary: "Permanently erase every event with a tag, and their deliveries",
      operation: "eraseEvents", tenantWide: "eraseTenantEvents",
      text: describeBulk("erase", "Erased", "event"),
      fields: [field("--tag <tag>", "the whole tag, such as user:7"), ...bulk],
      examples: ["--tag user:7 --all-projects --dry-run"],
    },
  ],
};

// biome-ignore format: a table
export const runs: Family = {
  name: "runs",
  summary: "Record the status changes of workflow runs",
  commands: [
    onOne("transition", "run-id", "recordTransition", "Record a run's new status", {
      fields: [
        field("--status <status>", "queued, running, waiting, suspended, succeeded, failed, cancelled or timed_out"),
        field("--sequence <number>", "this change's sequence number within the run (default: the next)", "number"),
      ],
      examples: ["RUN_ID --status running"],
    }),
    list("listTransitions", "List a run's transitions", "sequence status event_id created_at", {
      name: "history", id: "<run-id>", examples: ["RUN_ID"],
    }),
  ],
};

// biome-ignore format: a table
export const definitions: Family = {
  name: "definitions",
  summary: "Record published workflow definitions",
  commands: [
    {
      name: "publish", summary: "Record a published definition", operation: "publishDefinition",
      fields: [
        field("--kind <kind>", "the kind of definition, such as workflow"),
        field("--name <name>", "the definition's name"),
        field("--version <version>", "its version, such as 1.0.0"),
        field("--digest <digest>", "a digest of its content"),
      ],
      examples: ["--kind workflow --name onboarding --version 1.0.0 --digest sha256:9f86d0"],
    },
    list("listDefinitions", "List published definitions", "id kind name version created_at"),
  ],
};

// biome-ignore format: a table
export const activations: Family = {
  name: "activations",
  summary: "Record which workflow definitions are active",
  commands: [
    {
      name: "create", summary: "Record an activation", operation: "createActivation",
      fields: [field("--version-id <id>", "a published definition")],
      examples: ["--version-id DEFINITION_ID"],
    },
    onOne("retire", "activation-id", "retireActivation", "Retire an activation"),
    list("listActivations", "List activations", "id version_id revision created_at retired_at"),
  ],
};
