// Each change locks its source record first. Appending its event then takes the project's fan-out lock.
import {
  type Change,
  changeData,
  changeEventId,
  found,
  type ParsedInputOf,
  Problem,
} from "@weave-outbox/core";
import { and, desc, eq, isNull, lt, sql } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { mapPage, newestFirst, type Page, type PageRequest, toPage } from "../paging.ts";
import { activations, definitions, runTransitions } from "../schema.ts";
import { type EnvironmentScope, scopeKeys, type TenantScope, within } from "../scoping.ts";
import { lockRecord, only } from "../statements.ts";
import { appendEvent } from "./append-events.ts";

type Transition = typeof runTransitions.$inferSelect;
type Definition = typeof definitions.$inferSelect;
type Activation = typeof activations.$inferSelect;
type WithEvent<Row> = Row & { event_id: string };

/** A source record, and wake-up hints for its deliveries. There are none when the change was a replay. */
export interface Recorded<Row> {
  record: WithEvent<Row>;
  hint?: string[];
}

export async function recordTransition(
  tx: Transaction,
  scope: EnvironmentScope,
  runId: string,
  { status, sequence }: ParsedInputOf<"recordTransition">,
): Promise<Recorded<Transition>> {
  await lockRecord(tx, scope.environmentId, runId);
  const numbered = sequence === undefined ? undefined : eq(runTransitions.sequence, sequence);
  const [known] = await tx
    .select()
    .from(runTransitions)
    .where(within(runTransitions, scope, eq(runTransitions.run_id, runId), numbered))
    .orderBy(desc(runTransitions.sequence))
    .limit(1);
  if (known?.status === status) return { record: known };
  if (known && numbered) {
    const message = `Transition ${sequence} of this run is already ${known.status}. Give a new status a new sequence.`;
    throw new Problem("WV-IDEMPOTENCY-CONFLICT", message, "/sequence");
  }
  const next = { status, sequence: sequence ?? (known?.sequence ?? 0) + 1 };
  const change: Change = { type: "run.transition", scopeId: scope.environmentId, resourceId: runId, ...next };
  const values = { ...scopeKeys(scope), ...next, run_id: runId, event_id: changeEventId(change) };
  return announce(tx, scope, only(await tx.insert(runTransitions).values(values).returning()), change);
}

export async function listTransitions(
  tx: Transaction,
  scope: EnvironmentScope,
  runId: string,
  { limit, cursor }: PageRequest,
): Promise<Page<Transition>> {
  const before = cursor === undefined ? undefined : lt(runTransitions.sequence, Number(cursor));
  const rows = await tx
    .select()
    .from(runTransitions)
    .where(within(runTransitions, scope, eq(runTransitions.run_id, runId), before))
    .orderBy(desc(runTransitions.sequence))
    .limit(limit + 1);
  return toPage(rows, limit, (row) => row.sequence);
}

export async function publishDefinition(
  tx: Transaction,
  scope: TenantScope & { projectId: string },
  request: ParsedInputOf<"publishDefinition">,
): Promise<Recorded<Definition>> {
  const values = { ...request, tenant_id: scope.tenantId, project_id: scope.projectId };
  const [made] = await tx.insert(definitions).values(values).onConflictDoNothing().returning();
  if (made) return announce(tx, scope, made, publication(made));
  const { kind, name, version, digest } = request;
  const sameVersion = and(
    eq(definitions.kind, kind),
    eq(definitions.name, name),
    eq(definitions.version, version),
  );
  const known = only(
    await tx
      .select()
      .from(definitions)
      .where(within(definitions, scope, sameVersion)),
  );
  if (known.digest === digest) return { record: withEvent(known, publication(known)) };
  throw new Problem(
    "WV-VERSION-CONFLICT",
    `${name}@${version} is published with another digest. Publish a new version.`,
    "/digest",
  );
}

export async function findDefinition(
  tx: Transaction,
  scope: TenantScope,
  id: string,
): Promise<Definition | undefined> {
  return (
    await tx
      .select()
      .from(definitions)
      .where(within(definitions, scope, eq(definitions.id, id)))
  )[0];
}

export async function listDefinitions(
  tx: Transaction,
  scope: TenantScope,
  page: PageRequest,
): Promise<Page<WithEvent<Definition>>> {
  const rows = await newestFirst(
    tx.select().from(definitions),
    definitions.id,
    within(definitions, scope),
    page,
  );
  return mapPage(rows, (row) => withEvent(row, publication(row)));
}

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
  return (
    await tx
      .select()
      .from(activations)
      .where(within(activations, scope, eq(activations.id, id)))
  )[0];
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

function publication({ project_id, id }: Definition): Change {
  return { type: "definition.published", scopeId: project_id, resourceId: id };
}

function latestChange({ environment_id, id, revision, retired_at }: Activation): Change {
  return {
    type: retired_at ? "activation.retired" : "activation.activated",
    scopeId: environment_id,
    resourceId: id,
    revision,
  };
}

function withEvent<Row>(row: Row, change: Change): WithEvent<Row> {
  return { ...row, event_id: changeEventId(change) };
}

async function announce<Row>(
  tx: Transaction,
  scope: TenantScope,
  row: Row,
  change: Change,
): Promise<Recorded<Row>> {
  const record = withEvent(row, change);
  const event = { scope, type: change.type, data: changeData(change) };
  const { hint } = await appendEvent(tx, event, { id: record.event_id, resourceId: change.resourceId });
  return { record, hint };
}
