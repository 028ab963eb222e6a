// Which index to read for a filter. Each gives delivery ids in order, so a page costs the same however deep it lies.
import type { DeliveryStatus, FailureReason } from "@weave-outbox/core";

export interface DeliveryFilter {
  ids?: string[];
  status?: DeliveryStatus;
  /** Revision ids. */
  revisionIds?: string[];
  event_id?: string;
  /** One type, or a prefix that ends in `*`. */
  event_type?: string;
  since?: Date;
  until?: Date;
  code?: string;
  closed?: boolean;
  http_status?: number;
  reason?: FailureReason;
  /** Only what is queued, or an open incident. */
  unfinished?: boolean;
  /** Only what has stood as it does since before this time. */
  unchangedSince?: Date;
}

/** Adds a parameter to the statement, and answers its placeholder. `$1` is the tenant. */
export type Bind = (value: unknown) => string;
/** SQL, or something falsy where it does not apply. */
type Condition = string | false | null | undefined;

export interface Search {
  filter: DeliveryFilter;
  /** The condition on `environment_id`, if there is one. */
  inScope(): Condition;
  /** The stored types that the filter's prefix covers, if they are few. */
  eventTypes?: string[];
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

/** The most revisions, or event types, whose indexes are read side by side. */
export const maxMerged = 64;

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
    filter.unchangedSince && `< ${bind(firstIdAt(filter.unchangedSince))}`,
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
export function readsBacklog(filter: DeliveryFilter): boolean {
  const { status, ids, event_id, event_type, revisionIds, code, closed, unfinished } = filter;
  if ([ids, event_id, event_type, code, closed].some((narrower) => narrower !== undefined)) return false;
  if (asksOfLastAttempt(filter)) return false;
  if (!status) return unfinished === true;
  return status === "pending" || status === "retry" || (status === "delivered" && !revisionIds);
}

export function asksOfLastAttempt({ http_status, reason }: DeliveryFilter): boolean {
  return http_status !== undefined || reason !== undefined;
}

export function prefixOf({ event_type }: DeliveryFilter): string | undefined {
  return event_type?.endsWith("*") ? event_type.slice(0, -1) : undefined;
}

export function hasEventType(filter: DeliveryFilter, bind: Bind): Condition {
  const prefix = prefixOf(filter);
  if (prefix !== undefined) return `starts_with(event_type, ${bind(prefix)})`;
  return filter.event_type && `event_type = ${bind(filter.event_type)}`;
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

function sourcesFor(search: Search): Source[] {
  const { filter, eventTypes, inScope, bind } = search;
  const { ids, event_id, event_type, revisionIds, code, closed } = filter;
  const status = code !== undefined || closed !== undefined ? "incident" : filter.status;
  const subscribed = (): Condition => revisionIds && `revision_id = any (${bind(revisionIds)})`;
  const deliveries = (...conditions: Condition[]): Source => ({
    table: "deliveries",
    id: "id",
    conditions: [...conditions, hasEventType(filter, bind), status === "delivered" && acknowledged],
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
  const retrying = "attempts > 0 and leased_at is null";
  if (!status && filter.unfinished) {
    return [...standingIn("incidents", "num_nonnulls(closed_at) = 0"), ...standingIn("queue")];
  }
  if (!status && asksOfLastAttempt(filter))
    return [...standingIn("incidents"), ...standingIn("queue", retrying)];
  if (status === "pending") return standingIn("queue", "attempts = 0 and leased_at is null");
  if (status === "retry") return standingIn("queue", retrying);
  if (status === "leased") return few(`id = any (${leased})`);
  if (revisionIds && revisionIds.length <= maxMerged) {
    return revisionIds.map((revisionId) => deliveries(`revision_id = ${bind(revisionId)}`));
  }
  if (eventTypes) {
    return eventTypes.flatMap((type) =>
      sourcesFor({ ...search, filter: { ...filter, event_type: type }, eventTypes: undefined }),
    );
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
export function firstIdAt(time: Date): string {
  return Math.max(0, time.getTime()).toString(16).padStart(12, "0").padEnd(32, "0");
}
