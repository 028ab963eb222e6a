import { attemptLimit, type DeliveryStatus, type OutputOf, type RetryPolicy } from "@weave-outbox/core";
import type { Transaction } from "../database.ts";
import { type Page, type PageRequest, toPage } from "../paging.ts";
import type { TenantScope } from "../scoping.ts";
import { run } from "../statements.ts";

export type Delivery = OutputOf<"readDelivery">;

export interface DeliveryFilter {
  ids?: string[];
  status?: DeliveryStatus;
  /** Revision ids. */
  subscriptionIds?: string[];
  event_id?: string;
  event_type?: string;
  since?: Date;
  until?: Date;
  code?: string;
  closed?: boolean;
}

type StateRow = Delivery & { tenant_id: string; retry: RetryPolicy; granted_attempts: number | null };
type Bind = (value: unknown) => string;
/** SQL, or something falsy where it does not apply. */
type Condition = string | false | null | undefined;

/** Rows whose index gives delivery ids in order. */
interface Source {
  table: string;
  id: string;
  conditions: Condition[];
}

const maxMergedRevisions = 64;

// One probe passes over a backlog several times faster than working out each delivery's status.
const acknowledged = `(
  select true from weave.attempts a
  where (a.tenant_id, a.environment_id, a.delivery_id) = ($1, deliveries.environment_id, deliveries.id)
    and a.outcome = 'ACK'
  limit 1
)`;

/** A page of deliveries, newest first. It costs the same however deep it lies. */
export async function findDeliveries(
  tx: Transaction,
  scope: TenantScope,
  filter: DeliveryFilter,
  page: PageRequest,
): Promise<Page<Delivery>> {
  const rows = await queryCandidates<StateRow>(tx, scope, filter, page, "desc", (candidates, bind) => {
    const checks = [
      "true",
      scope.environmentId && `environment_id = ${bind(scope.environmentId)}`,
      filter.status && `status = ${bind(filter.status)}`,
      filter.subscriptionIds && `subscription_id = any (${bind(filter.subscriptionIds)})`,
      filter.event_type && `event_type = ${bind(filter.event_type)}`,
      filter.code && `status = 'incident' and code = ${bind(filter.code)}`,
      filter.closed !== undefined &&
        `status = 'incident' and (closed_at is not null) = ${bind(filter.closed)}`,
    ];
    return `select state.*
      from ${candidates}
      cross join lateral (select * from weave.delivery_states where (tenant_id, id) = ($1, candidate.id) limit 1) state
      where ${allOf(checks)}`;
  });
  const deliveries = rows.map(({ tenant_id, retry, granted_attempts, ...delivery }) => ({
    ...delivery,
    attempt_limit: granted_attempts ?? attemptLimit(retry),
  }));
  return toPage(deliveries, page.limit, (delivery) => delivery.id);
}

/**
 * The next ids that may match, oldest first, for work in batches: a filter that matches little still gives
 * a short statement. They are exact for a filter of only revisions and times.
 */
export async function findCandidateIds(
  tx: Transaction,
  scope: TenantScope,
  filter: DeliveryFilter,
  page: PageRequest,
): Promise<Page<string>> {
  const rows = await queryCandidates<{ id: string }>(
    tx,
    scope,
    filter,
    page,
    "asc",
    (from) => `select id from ${from}`,
  );
  return toPage(
    rows.map(({ id }) => id),
    page.limit,
    (id) => id,
  );
}

/** Reads ids in order from the narrowest index that the filter allows, as the relation `candidate`. */
async function queryCandidates<Row extends { id: string }>(
  tx: Transaction,
  scope: TenantScope,
  filter: DeliveryFilter,
  { limit, cursor }: PageRequest,
  direction: "asc" | "desc",
  select: (candidates: string, bind: Bind) => string,
): Promise<Row[]> {
  if (filter.subscriptionIds?.length === 0) return [];
  const values: unknown[] = [scope.tenantId];
  const bind: Bind = (value) => `$${values.push(value)}`;
  const bounds = [
    cursor && `${direction === "asc" ? ">" : "<"} ${bind(cursor)}`,
    filter.since && `>= ${bind(firstIdAt(filter.since))}`,
    filter.until && `< ${bind(firstIdAt(filter.until))}`,
  ];
  const sources = sourcesFor(scope, filter, bind).map(({ table, id, conditions }) => {
    const where = allOf([
      "tenant_id = $1",
      ...conditions,
      ...bounds.map((bound) => bound && `${id} ${bound}`),
    ]);
    return `(select ${table === "attempts" ? "distinct" : ""} ${id} as id from weave.${table} where ${where} order by 1 ${direction})`;
  });
  const statement = select(`(${sources.join(" union all ")}) candidate`, bind);

  // Stale statistics would otherwise make it sort the whole history to find one page.
  await run(
    tx,
    "set local enable_sort = off; set local enable_seqscan = off; set local enable_bitmapscan = off",
  );
  return run<Row>(tx, `${statement} order by candidate.id ${direction} limit ${bind(limit + 1)}`, values);
}

function allOf(conditions: Condition[]): string {
  return conditions.filter(Boolean).join(" and ");
}

function sourcesFor({ environmentId }: TenantScope, filter: DeliveryFilter, bind: Bind): Source[] {
  const { ids, event_id, event_type, subscriptionIds, code, closed } = filter;
  const status = code !== undefined || closed !== undefined ? "incident" : filter.status;
  const inScope = (): Condition => environmentId && `environment_id = ${bind(environmentId)}`;
  const subscribed = (): Condition => subscriptionIds && `subscription_id = any (${bind(subscriptionIds)})`;
  const deliveries = (...conditions: Condition[]): Source => ({
    table: "deliveries",
    id: "id",
    conditions: [
      ...conditions,
      event_type && `event_type = ${bind(event_type)}`,
      status === "delivered" && acknowledged,
    ],
  });
  const standingIn = (table: string, ...conditions: Condition[]): Source[] => [
    { table, id: "delivery_id", conditions: [inScope(), subscribed(), ...conditions] },
  ];

  if (ids) return [{ table: "deliveries", id: unindexed("id"), conditions: [`id = any (${bind(ids)})`] }];
  if (event_id)
    return [{ table: "deliveries", id: unindexed("id"), conditions: [`event_id = ${bind(event_id)}`] }];
  if (status === "incident") {
    return standingIn(
      "incidents",
      code && `code = ${bind(code)}`,
      closed !== undefined && `num_nonnulls(closed_at) = ${closed ? 1 : 0}`,
    );
  }
  if (status === "pending") return standingIn("queue", "attempts = 0 and leased_at is null");
  if (status === "retry") return standingIn("queue", "attempts > 0 and leased_at is null");
  if (status === "leased") {
    return standingIn("queue", "leased_at is not null").map((source) => ({
      ...source,
      id: unindexed(source.id),
    }));
  }
  if (subscriptionIds && subscriptionIds.length <= maxMergedRevisions) {
    return subscriptionIds.map((subscriptionId) => deliveries(`subscription_id = ${bind(subscriptionId)}`));
  }
  if (status === "delivered" && environmentId && !event_type) {
    return [{ table: "attempts", id: "delivery_id", conditions: [inScope(), "outcome = 'ACK'"] }];
  }
  return [deliveries(inScope(), subscribed())];
}

/** For sources with few rows and no index in id order: keeps the planner from walking one that is. */
function unindexed(id: string): string {
  return `${id}::text::uuid`;
}

/** Delivery ids begin with the millisecond at which they were made. */
function firstIdAt(time: Date): string {
  return Math.max(0, time.getTime()).toString(16).padStart(12, "0").padEnd(32, "0");
}
