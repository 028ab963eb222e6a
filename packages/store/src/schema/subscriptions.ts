import type {
  RetryPolicy,
  SecretPurpose,
  ShownAuth,
  ShownTls,
  SubscriptionDefaults,
} from "@weave-outbox/core";
import type { FormatName, FormatOptions, Signing } from "@weave-outbox/core/wire";
import { boolean, doublePrecision, integer, json, jsonb, text, timestamp, uuid } from "drizzle-orm/pg-core";
import { created_at, id, inEnvironment, inProject, named, time, weave } from "./columns.ts";

export const connections = weave.table("connections", {
  ...inProject,
  ...inEnvironment,
  ...named,
  revision: integer().notNull(),
  connector_version_id: uuid().notNull(),
  base_url: text().notNull(),
  auth: text().notNull(),
  secret_ref: jsonb().$type<Record<string, string>>().notNull().default({}),
  allowed_destinations: text().array().notNull(),
  principal_id: uuid().notNull(),
});

export const subscriptions = weave.table("subscriptions", {
  ...inProject,
  ...inEnvironment,
  ...named,
  revision_id: uuid(),
  active: boolean().notNull().default(true),
  enabled_at: timestamp(time),
  deleted_at: timestamp(time),
});

export const revisions = weave.table("revisions", {
  ...inProject,
  ...inEnvironment,
  ...named,
  subscription_id: uuid().notNull(),
  revision: integer().notNull(),
  kind: text().$type<"reviewed" | "url">().notNull(),
  connection_id: uuid(),
  binding_id: uuid(),
  principal_id: uuid().notNull(),
  portal: boolean().notNull(),
  signing_slot: text(),
  url: text(),
  path: text().notNull(),
  event_types: text().array().notNull(),
  statuses: integer().array(),
  format: text().$type<FormatName>().notNull(),
  envelope: boolean().notNull(),
  header_prefix: text().$type<FormatOptions["headerPrefix"]>().notNull(),
  signing: text().$type<Signing>().notNull(),
  auth: jsonb().$type<ShownAuth>(),
  tls: jsonb().$type<ShownTls>(),
  retry: jsonb().$type<RetryPolicy>().notNull(),
  timeout_seconds: doublePrecision(),
  rate_limit_per_second: doublePrecision(),
  ordered: boolean().notNull(),
  disable_after_days: doublePrecision(),
  keep_responses: boolean().notNull(),
  filter: json().$type<Record<string, unknown>>(),
  filter_path: text(),
  send_traceparent: boolean().notNull(),
  own_header_names: text().array(),
  description: text(),
  metadata: jsonb().$type<Record<string, string>>().notNull(),
  defaults: jsonb().$type<SubscriptionDefaults>().notNull(),
  changed_by: uuid(),
  changed_through: text().$type<"api" | "portal" | "import">().notNull(),
  changes: text().array().notNull(),
});

export const sourceBindings = weave.table("source_bindings", {
  ...inEnvironment,
  id,
  connection_id: uuid().notNull(),
  revision_id: uuid().notNull(),
  principal_id: uuid().notNull(),
  source_fingerprint: text().notNull(),
  generation: integer().notNull(),
  revoked_at: timestamp(time),
  created_at,
});

export const storedSecrets = weave.table("stored_secrets", {
  ...inEnvironment,
  id,
  subscription_id: uuid().notNull(),
  purpose: text().$type<SecretPurpose>().notNull(),
  key_id: text().notNull(),
  ciphertext: text().notNull(),
  retires_at: timestamp(time),
  created_at,
});

export const flows = weave.table("flows", {
  ...inEnvironment,
  subscription_id: uuid().notNull(),
  pause_reason: text().$type<"operator" | "gone">(),
});
