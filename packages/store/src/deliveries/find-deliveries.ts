import { attemptLimit, type OutputOf, type RetryPolicy } from "@weave-outbox/core";
import type { Transaction } from "../database.ts";
import { mapPage, type Page, type PageRequest, toPage } from "../paging.ts";
import type { TenantScope } from "../scoping.ts";
import { only, preferIndexOrder, run } from "../statements.ts";
import {
  allOf,
  asksOfLastAttempt,
  type Bind,
  candidates,
  candidatesByEnvironment,
  type DeliveryFilter,
  hasEventType,
  maxMerged,
  prefixOf,
  readsBacklog,
  type Search,
} from "./candidates.ts";

export type Delivery = Omit<OutputOf<"readDelivery">, "subscription_id"> & {
  subscription_id: string;
  /** The revision that the event matched. */
  revision_id: string;
  /** The revision that its next attempt would use. */
  revision_to_use: string;
};

type StateRow = Delivery & { retry: RetryPolicy; granted_attempts: number | null };

const standingColumns = ["id", "revision_to_use", "event_type", "blocked_by", "replaced_by"] as const;

/** As much of a delivery as decides whether a remedy may be applied to it. */
export type Standing = Pick<Delivery, (typeof standingColumns)[number]>;

/** A page of deliveries, newest first. */
export async function findDeliveries(
  tx: Transaction,
  scope: TenantScope,
  filter: DeliveryFilter,
  { limit, cursor }: PageRequest,
): Promise<Page<Delivery>> {
  const rows = await runSearch<StateRow>(
    tx,
    scope,
    { filter, cursor, direction: "desc", count: limit + 1 },
    matching("state.*"),
  );
  const deliveries = rows.map(({ retry, granted_attempts, ...delivery }) => ({
    ...delivery,
    attempt_limit: granted_attempts ?? attemptLimit(retry),
  }));
  return toPage(deliveries, limit, (delivery) => delivery.id);
}

/** Those of these deliveries that pass the filter. */
export function findStandings(
  tx: Transaction,
  scope: TenantScope,
  filter: DeliveryFilter,
  ids: string[],
): Promise<Standing[]> {
  return runSearch<Standing>(
    tx,
    scope,
    { filter: { ...filter, ids }, cursor: undefined, direction: "asc", count: ids.length },
    matching(standingColumns.map((column) => `state.${column}`).join()),
  );
}

/**
 * The next ids that may match, oldest first, for work in batches: a filter that matches little still gives
 * a short statement. They are exact for a filter of only revisions and times.
 */
export async function findCandidateIds(
  tx: Transaction,
  scope: TenantScope,
  filter: DeliveryFilter,
  { limit, cursor }: PageRequest,
): Promise<Page<string>> {
  const rows = await runSearch<{ id: string }>(
    tx,
    scope,
    { filter, cursor, direction: "asc", count: limit + 1 },
    (relation, { bind, count }) => `select id from ${relation} order by id limit ${bind(count)}`,
  );
  return mapPage(
    toPage(rows, limit, ({ id }) => id),
    ({ id }) => id,
  );
}

/** The first candidates that pass the whole filter, with these columns of their states. */
function matching(columns: string): (relation: string, search: Search) => string {
  return (relation, search) => `select ${columns}
    from ${relation}
    cross join lateral (select * from weave.delivery_states where (tenant_id, id) = ($1, candidate.id) limit 1) state
    where ${passes(search)}
    order by candidate.id ${search.direction}
    limit ${search.bind(search.count)}`;
}

function passes({ filter, inScope, bind }: Search): string {
  return allOf([
    "true",
    inScope(),
    filter.status && `status = ${bind(filter.status)}`,
    filter.revisionIds && `revision_id = any (${bind(filter.revisionIds)})`,
    hasEventType(filter, bind),
    filter.code && `status = 'incident' and code = ${bind(filter.code)}`,
    filter.closed !== undefined && `status = 'incident' and (closed_at is not null) = ${bind(filter.closed)}`,
    filter.http_status !== undefined && `http_status = ${bind(filter.http_status)}`,
    filter.reason && `reason = ${bind(filter.reason)}`,
    !filter.status && asksOfLastAttempt(filter) && "status in ('retry', 'incident')",
    filter.unfinished && "status <> 'delivered' and closed_at is null",
    filter.unchangedSince && `changed_at < ${bind(filter.unchangedSince)}`,
  ]);
}

async function runSearch<Row extends { id: string }>(
  tx: Transaction,
  { tenantId, environmentId }: TenantScope,
  terms: Omit<Search, "inScope" | "bind">,
  statementFor: (relation: string, search: Search) => string,
): Promise<Row[]> {
  if (terms.filter.revisionIds?.length === 0) return [];
  const values: unknown[] = [tenantId];
  const bind: Bind = (value) => `$${values.push(value)}`;
  const inScope: Search["inScope"] = () => environmentId && `environment_id = ${bind(environmentId)}`;
  await preferIndexOrder(tx);
  const prefix = terms.filter.ids ? undefined : prefixOf(terms.filter);
  const eventTypes = prefix ? await typesStartingWith(tx, tenantId, prefix) : undefined;
  if (eventTypes?.length === 0) return [];
  const search = { ...terms, eventTypes, inScope, bind };
  const byEnvironment =
    !environmentId && readsBacklog(terms.filter) && (await backlogOutnumbersEnvironments(tx, tenantId));
  const relation = byEnvironment ? candidatesByEnvironment(search) : candidates(search);
  return run<Row>(tx, statementFor(relation, search), values);
}

/** Says which of the two is cheaper to read, without counting the backlog. */
async function backlogOutnumbersEnvironments(tx: Transaction, tenantId: string): Promise<boolean> {
  const statement = `select exists (
    select from weave.queue where tenant_id = $1
    offset (select count(*) from weave.environments where tenant_id = $1)
  )`;
  return only(await run<{ exists: boolean }>(tx, statement, [tenantId])).exists;
}

/** The types of a tenant's deliveries that have this prefix, unless there are too many to read side by side. */
async function typesStartingWith(
  tx: Transaction,
  tenantId: string,
  prefix: string,
): Promise<string[] | undefined> {
  // The index is in the database's collation, where a prefix is no range, so this steps through every type.
  const maxSteps = 1_000;
  const rows = await run<{ type: string }>(
    tx,
    `with recursive types (type) as (
       values ('')
       union all
       select following.event_type
       from types
       cross join lateral (
         select event_type from weave.deliveries where tenant_id = $1 and event_type > types.type order by 1 limit 1
       ) following
     )
     select type from types limit $2`,
    [tenantId, maxSteps],
  );
  const types = rows.map(({ type }) => type).filter((type) => type.startsWith(prefix));
  return rows.length < maxSteps && types.length <= maxMerged ? types : undefined;
}
