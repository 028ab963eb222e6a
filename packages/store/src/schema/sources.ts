import type { OutputOf } from "@weave-outbox/core";
import { integer, text, timestamp, uuid } from "drizzle-orm/pg-core";
import { created_at, id, inEnvironment, inProject, named, time, weave } from "./columns.ts";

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
