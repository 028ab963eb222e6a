import type { OutputOf } from "@weave-outbox/core";
import { integer, smallint, text, timestamp, uuid } from "drizzle-orm/pg-core";
import { id, inEnvironment, inProject, time, weave } from "./columns.ts";

type Attempt = OutputOf<"deliveryAttempts">["items"][number];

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
  tags: text().array(),
  traceparent: text(),
  unmatched: text(),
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
  revision_id: uuid(),
});
