import { type Change, found } from "@weave-outbox/core";
import { desc, eq, isNull, sql } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { mapPage, newestFirst, type Page, type PageRequest } from "../paging.ts";
import { activations, definitions } from "../schema/index.ts";
import { type EnvironmentScope, scopeKeys, within } from "../scoping.ts";
import { lockRecord, only } from "../statements.ts";
import { announce, type Recorded, type WithEvent, withEvent } from "./changes.ts";
import type { Definition } from "./definitions.ts";

type Activation = typeof activations.$inferSelect;

/** Activating the version that is already the definition's latest live activation is a replay. */
export async function activate(
  tx: Transaction,
  scope: EnvironmentScope,
  { id, kind, name }: Definition,
): Promise<Recorded<Activation>> {
  await lockRecord(tx, scope.environmentId, kind, name);
  const [row] = await tx
    .select({ latest: activations })
    .from(activations)
    .innerJoin(definitions, within(definitions, scope, eq(definitions.id, activations.version_id)))
    .where(within(activations, scope, eq(definitions.kind, kind), eq(definitions.name, name)))
    .orderBy(desc(activations.revision))
    .limit(1);
  const latest = row?.latest;
  if (latest?.version_id === id && !latest.retired_at)
    return { record: withEvent(latest, latestChange(latest)) };
  const values = { ...scopeKeys(scope), version_id: id, revision: (latest?.revision ?? 0) + 1 };
  const made = only(await tx.insert(activations).values(values).returning());
  return announce(tx, scope, made, latestChange(made));
}

export async function findActivation(
  tx: Transaction,
  scope: EnvironmentScope,
  id: string,
): Promise<Activation | undefined> {
  const [activation] = await tx
    .select()
    .from(activations)
    .where(within(activations, scope, eq(activations.id, id)));
  return activation;
}

export async function retire(
  tx: Transaction,
  scope: EnvironmentScope,
  id: string,
): Promise<Recorded<Activation>> {
  const [retired] = await tx
    .update(activations)
    .set({ retired_at: sql`now()` })
    .where(within(activations, scope, eq(activations.id, id), isNull(activations.retired_at)))
    .returning();
  if (retired) return announce(tx, scope, retired, latestChange(retired));
  const known = found(await findActivation(tx, scope, id), "activation");
  return { record: withEvent(known, latestChange(known)) };
}

export async function listActivations(
  tx: Transaction,
  scope: EnvironmentScope,
  page: PageRequest,
): Promise<Page<WithEvent<Activation>>> {
  const rows = await newestFirst(
    tx.select().from(activations),
    activations.id,
    within(activations, scope),
    page,
  );
  return mapPage(rows, (row) => withEvent(row, latestChange(row)));
}

function latestChange({ environment_id, id, revision, retired_at }: Activation): Change {
  return {
    type: retired_at ? "activation.retired" : "activation.activated",
    scopeId: environment_id,
    resourceId: id,
    revision,
  };
}
