import type { Role } from "@weave-outbox/core";
import { boolean, jsonb, text, timestamp, uuid } from "drizzle-orm/pg-core";
import {
  bytea,
  created_at,
  id,
  inEnvironment,
  inPartOfTenant,
  inProject,
  inTenant,
  named,
  time,
  weave,
} from "./columns.ts";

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
  /** Or `environment` or `application`, for the principals that no query returns. */
  kind: text().$type<"member" | "group" | "person">().notNull().default("member"),
  issuer: text(),
  subject: text(),
  groups: text().array().notNull().default([]),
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

export const sessions = weave.table("sessions", {
  ...inTenant,
  token_id: uuid().notNull(),
  key_id: text().notNull(),
  ciphertext: text().notNull(),
  checked_at: timestamp(time).notNull().defaultNow(),
  checking_until: timestamp(time),
  expires_at: timestamp(time).notNull(),
});

export const portalLinks = weave.table("portal_links", {
  ...inProject,
  ...inEnvironment,
  id,
  token_id: uuid().notNull(),
  sha256: bytea().notNull(),
  event_types: text().array().notNull(),
  read_only: boolean().notNull().default(false),
  return_url: text(),
  actor: text(),
  created_at,
  expires_at: timestamp(time).notNull(),
  revoked_at: timestamp(time),
});

export const portalSettings = weave.table("portal_settings", {
  ...inTenant,
  origins: text().array().notNull().default([]),
  name: text(),
  logo_url: text(),
  accent_color: text(),
  dark_accent_color: text(),
  theme: text().$type<"light" | "dark">(),
  return_url: text(),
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
