import { attemptLimit, type OutputOf, type RetryPolicy } from "@weave-outbox/core";
import type { Transaction } from "../database.ts";
import { mapPage, type Page, type PageRequest, toPage } from "../paging.ts";
import type { TenantScope } from "../scoping.ts";
import { only, run } from "../statements.ts";
import {
  allOf,
  type Bind,
  candidates,
  candidatesByEnvironment,
  type DeliveryFilter,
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

type StateRow = Delivery & { tenant_id: string; retry: RetryPolicy; granted_attempts: number | null };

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
    matching,
  );
  const deliveries = rows.map(({ tenant_id, retry, granted_attempts, ...delivery }) => ({
    ...delivery,
    attempt_limit: granted_attempts ?? attemptLimit(retry),
  }));
  return toPage(deliveries, limit, (delivery) => delivery.id);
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

/** The newest candidates that pass the whole filter, with their states. */
function matching(relation: string, { filter, inScope, bind, count }: Search): string {
  const checks = [
    "true",
    inScope(),
    filter.status && `status = ${bind(filter.status)}`,
    filter.revisionIds && `revision_id = any (${bind(filter.revisionIds)})`,
    filter.event_type && `event_type = ${bind(filter.event_type)}`,
    filter.code && `status = 'incident' and code = ${bind(filter.code)}`,
    filter.closed !== undefined && `status = 'incident' and (closed_at is not null) = ${bind(filter.closed)}`,
  ];
  return `select state.*
    from ${relation}
    cross join lateral (select * from weave.delivery_states where (tenant_id, id) = ($1, candidate.id) limit 1) state
    where ${allOf(checks)}
    order by candidate.id desc
    limit ${bind(count)}`;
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
  // Stale statistics would otherwise make it sort the whole history to find one page.
  await run(
    tx,
    "set local enable_sort = off; set local enable_seqscan = off; set local enable_bitmapscan = off",
  );
  const search = { ...terms, inScope, bind };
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
