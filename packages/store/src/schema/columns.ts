import { sql } from "drizzle-orm";
import { customType, pgSchema, text, timestamp, uuid } from "drizzle-orm/pg-core";

export const weave = pgSchema("weave");
export const bytea = customType<{ data: Buffer }>({ dataType: () => "bytea" });
export const time = { withTimezone: true };

export const id = uuid().notNull().default(sql`weave.time_ordered_id()`);
export const created_at = timestamp(time).notNull().defaultNow();
export const inTenant = { tenant_id: uuid().notNull() };
export const inEnvironment = { ...inTenant, environment_id: uuid().notNull() };
export const inProject = { ...inTenant, project_id: uuid().notNull() };
export const inPartOfTenant = { ...inTenant, project_id: uuid(), environment_id: uuid() };
export const named = { id, name: text().notNull(), created_at };
