// Which index to read for a filter. Each gives delivery ids in order, so a page costs the same however deep it lies.
import type { DeliveryStatus } from "@weave-outbox/core";

export interface DeliveryFilter {
  ids?: string[];
  status?: DeliveryStatus;
  /** Revision ids. */
  revisionIds?: string[];
  event_id?: string;
  event_type?: string;
  since?: Date;
  until?: Date;
  code?: string;
  closed?: boolean;
}

/** Adds a parameter to the statement, and answers its placeholder. `$1` is the tenant. */
export type Bind = (value: unknown) => string;
/** SQL, or something falsy where it does not apply. */
type Condition = string | false | null | undefined;

export interface Search {
  filter: DeliveryFilter;
  /** The condition on `environment_id`, if there is one. */
  inScope(): Condition;
  cursor: string | undefined;
  direction: "asc" | "desc";
  /** How many ids are wanted. */
  count: number;
  bind: Bind;
}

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

// The order makes it read the index of leases, and not the backlog.
const leased = "array(select delivery_id from weave.queue where leased_at is not null order by due)";

/** A relation `candidate` with the id of every delivery that matches, and perhaps of some that do not. */
export function candidates(search: Search): string {
  const { filter, cursor, direction, bind } = search;
  const bounds = [
    cursor && `${direction === "asc" ? ">" : "<"} ${bind(cursor)}`,
    filter.since && `>= ${bind(firstIdAt(filter.since))}`,
    filter.until && `< ${bind(firstIdAt(filter.until))}`,
  ];
  const sources = sourcesFor(search).map(({ table, id, conditions }) => {
    const where = allOf([
      "tenant_id = $1",
      ...conditions,
      ...bounds.map((bound) => bound && `${id} ${bound}`),
    ]);
    return `(select ${table === "attempts" ? "distinct" : ""} ${id} as id from weave.${table} where ${where} order by 1 ${direction})`;
  });
  return `(${sources.join(" union all ")}) candidate`;
}

/** Whether, across a tenant, `candidates` would sort its whole backlog or pass over it. */
export function readsBacklog({
  status,
  ids,
  event_id,
  event_type,
  revisionIds,
  code,
  closed,
}: DeliveryFilter): boolean {
  if ([ids, event_id, event_type, code, closed].some((narrower) => narrower !== undefined)) return false;
  return status === "pending" || status === "retry" || (status === "delivered" && !revisionIds);
}

/**
 * The same relation for such a filter, from indexes that are in order only within an environment. The first
 * `count` ids can lie only in the `count` environments whose own first ids come first.
 */
export function candidatesByEnvironment(search: Search): string {
  const first = (count: number): string => `order by id ${search.direction} limit ${search.bind(count)}`;
  const firstOf = (environment: string, count: number): string =>
    `select id from ${candidates({ ...search, inScope: () => `environment_id = ${environment}` })} ${first(count)}`;
  return `(
    select page.id
    from (
      select e.id as environment, head.id
      from weave.environments e cross join lateral (${firstOf("e.id", 1)}) head
      where e.tenant_id = $1
      ${first(search.count)}
    ) leaders
    cross join lateral (${firstOf("leaders.environment", search.count)}) page
    ${first(search.count)}
  ) candidate`;
}

export function allOf(conditions: Condition[]): string {
  return conditions.filter(Boolean).join(" and ");
}

function sourcesFor({ filter, inScope, bind }: Search): Source[] {
  const { ids, event_id, event_type, revisionIds, code, closed } = filter;
  const status = code !== undefined || closed !== undefined ? "incident" : filter.status;
  const subscribed = (): Condition => revisionIds && `revision_id = any (${bind(revisionIds)})`;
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

  if (ids) return few(`id = any (${bind(ids)})`);
  if (event_id) return few(`event_id = ${bind(event_id)}`);
  if (status === "incident") {
    return standingIn(
      "incidents",
      code && `code = ${bind(code)}`,
      closed !== undefined && `num_nonnulls(closed_at) = ${closed ? 1 : 0}`,
    );
  }
  if (status === "pending") return standingIn("queue", "attempts = 0 and leased_at is null");
  if (status === "retry") return standingIn("queue", "attempts > 0 and leased_at is null");
  if (status === "leased") return few(`id = any (${leased})`);
  if (revisionIds && revisionIds.length <= maxMergedRevisions) {
    return revisionIds.map((revisionId) => deliveries(`revision_id = ${bind(revisionId)}`));
  }
  const inEnvironment = inScope();
  if (status === "delivered" && inEnvironment && !event_type) {
    return [{ table: "attempts", id: "delivery_id", conditions: [inEnvironment, "outcome = 'ACK'"] }];
  }
  return [deliveries(inEnvironment, subscribed())];
}

/** For a few deliveries with no index in id order. The casts keep the planner from walking one that is. */
function few(condition: string): Source[] {
  return [{ table: "deliveries", id: "id::text::uuid", conditions: [condition] }];
}

/** Delivery ids begin with the millisecond at which they were made. */
function firstIdAt(time: Date): string {
  return Math.max(0, time.getTime()).toString(16).padStart(12, "0").padEnd(32, "0");
}
