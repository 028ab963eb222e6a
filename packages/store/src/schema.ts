// The tables that management queries use. migrations/ is the authority; a test holds these to it.
import type { OutputOf, RetryPolicy, Role } from "@weave-outbox/core";
import type { FormatName, FormatOptions } from "@weave-outbox/core/wire";
import { sql } from "drizzle-orm";
import {
  boolean,
  customType,
  doublePrecision,
  integer,
  jsonb,
  pgSchema,
  smallint,
  text,
  timestamp,
  uuid,
} from "drizzle-orm/pg-core";

/** Where platform principals, and their tokens, grants and audit records, are kept. */
export const platformTenantId = "00000000-0000-0000-0000-000000000000";

type Attempt = OutputOf<"deliveryAttempts">["items"][number];

const weave = pgSchema("weave");
const bytea = customType<{ data: Buffer }>({ dataType: () => "bytea" });
const time = { withTimezone: true };

const id = uuid().notNull().default(sql`weave.time_ordered_id()`);
const created_at = timestamp(time).notNull().defaultNow();
const inTenant = { tenant_id: uuid().notNull() };
const inEnvironment = { ...inTenant, environment_id: uuid().notNull() };
const inProject = { ...inTenant, project_id: uuid().notNull() };
const inPartOfTenant = { ...inTenant, project_id: uuid(), environment_id: uuid() };
const named = { id, name: text().notNull(), created_at };

export const tenants = weave.table("tenants", { ...named, operations_environment_id: uuid() });
export const projects = weave.table("projects", { ...inTenant, ...named, deleted_at: timestamp(time) });
export const environments = weave.table("environments", {
  ...inProject,
  ...named,
  deleted_at: timestamp(time),
});

export const principals = weave.table("principals", {
  ...inPartOfTenant,
  ...named,
  kind: text().$type<"member" | "environment">().notNull().default("member"),
  deactivated_at: timestamp(time),
});

export const tokens = weave.table("tokens", {
  ...inTenant,
  id,
  principal_id: uuid().notNull(),
  name: text(),
  sha256: bytea().notNull(),
  created_at,
  expires_at: timestamp(time),
  revoked_at: timestamp(time),
});

export const portalLinks = weave.table("portal_links", {
  ...inProject,
  ...inEnvironment,
  id,
  token_id: uuid().notNull(),
  sha256: bytea().notNull(),
  event_types: text().array().notNull(),
  created_at,
  expires_at: timestamp(time).notNull(),
  revoked_at: timestamp(time),
});

export const grants = weave.table("grants", {
  ...inPartOfTenant,
  id,
  principal_id: uuid().notNull(),
  role: text().$type<Role>().notNull(),
  resources: text().array().notNull().default([]),
  created_at,
  revoked_at: timestamp(time),
});

export const auditRecords = weave.table("audit_records", {
  ...inPartOfTenant,
  id,
  principal_id: uuid().notNull(),
  actor: text().notNull().default("api"),
  action: text().notNull(),
  resource_id: uuid(),
  details: jsonb().$type<Record<string, unknown>>().notNull().default({}),
  request_id: text(),
  created_at,
});

export const connections = weave.table("connections", {
  ...inProject,
  ...inEnvironment,
  ...named,
  revision: integer().notNull(),
  kind: text().$type<"reviewed" | "url">().notNull(),
  connector_version_id: uuid().notNull(),
  base_url: text().notNull(),
  auth: text().notNull(),
  secret_ref: jsonb().$type<Record<string, string>>().notNull().default({}),
  allowed_destinations: text().array().notNull(),
  principal_id: uuid().notNull(),
});

export const destinations = weave.table("destinations", {
  ...inProject,
  ...inEnvironment,
  ...named,
  subscription_id: uuid(),
  active: boolean().notNull().default(false),
});

export const subscriptions = weave.table("subscriptions", {
  ...inProject,
  ...inEnvironment,
  ...named,
  destination_id: uuid().notNull(),
  revision: integer().notNull(),
  connection_id: uuid().notNull(),
  binding_id: uuid().notNull().default(sql`weave.time_ordered_id()`),
  principal_id: uuid().notNull(),
  portal_link_id: uuid(),
  signing_slot: text(),
  url: text(),
  path: text().notNull(),
  event_types: text().array().notNull(),
  statuses: integer().array(),
  format: text().$type<FormatName>().notNull(),
  envelope: boolean().notNull(),
  header_prefix: text().$type<FormatOptions["headerPrefix"]>().notNull(),
  retry: jsonb().$type<RetryPolicy>().notNull(),
  timeout_seconds: doublePrecision(),
  rate_limit_per_second: doublePrecision(),
  ordered: boolean().notNull(),
});

export const sourceBindings = weave.table("source_bindings", {
  ...inEnvironment,
  id,
  connection_id: uuid().notNull(),
  subscription_id: uuid().notNull(),
  principal_id: uuid().notNull(),
  source_fingerprint: text().notNull(),
  generation: integer().notNull(),
  revoked_at: timestamp(time),
  superseded: boolean().notNull(),
  created_at,
});

export const storedSecrets = weave.table("stored_secrets", {
  ...inEnvironment,
  id,
  destination_id: uuid().notNull(),
  purpose: text().$type<"signing" | "headers">().notNull(),
  key_id: text().notNull(),
  ciphertext: text().notNull(),
  retires_at: timestamp(time),
  created_at,
});

export const flows = weave.table("flows", {
  ...inEnvironment,
  destination_id: uuid().notNull(),
  pause_reason: text().$type<"operator" | "gone">(),
});

export const events = weave.table("events", {
  ...inProject,
  id,
  environment_id: uuid(),
  resource_id: uuid(),
  emitted_at: timestamp(time).notNull(),
  type: text().notNull(),
  idempotency_key: text(),
  ordering_key: text(),
  data: text().notNull(),
});

export const attempts = weave.table("attempts", {
  ...inEnvironment,
  id,
  delivery_id: uuid().notNull(),
  generation: integer().notNull(),
  started_at: timestamp(time).notNull(),
  finished_at: timestamp(time).notNull(),
  duration_ms: integer(),
  outcome: text().$type<Attempt["outcome"]>().notNull(),
  http_status: smallint(),
  reason: text().$type<NonNullable<Attempt["reason"]>>(),
  provider_version: text(),
});

export const runTransitions = weave.table("run_transitions", {
  ...inProject,
  ...inEnvironment,
  run_id: uuid().notNull(),
  sequence: integer().notNull(),
  status: text().$type<OutputOf<"recordTransition">["status"]>().notNull(),
  event_id: uuid().notNull(),
  created_at,
});

export const definitions = weave.table("definitions", {
  ...inProject,
  ...named,
  kind: text().notNull(),
  version: text().notNull(),
  digest: text().notNull(),
});

export const activations = weave.table("activations", {
  ...inProject,
  ...inEnvironment,
  id,
  version_id: uuid().notNull(),
  revision: integer().notNull(),
  created_at,
  retired_at: timestamp(time),
});
