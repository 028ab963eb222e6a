import type { Transaction } from "../database.ts";
import { allOf, type Bind, firstIdAt } from "../deliveries/candidates.ts";
import { type Page, type PageRequest, toPage } from "../paging.ts";
import { preferIndexOrder, run } from "../statements.ts";

export interface EventFilter {
  tenantId: string;
  /** Null for the whole tenant. */
  environmentIds: string[] | null;
  /** Any one of them. */
  tags?: string[];
  type?: string;
  idempotency_key?: string;
  since?: Date;
  until?: Date;
}

/** An event that matched, and the size of its data. */
export interface FoundEvent {
  id: string;
  bytes: number;
}

const dayMs = 24 * 60 * 60 * 1_000;

/** A page of application events. It reads one index range for each environment and tag, and merges them. */
export async function findEvents(
  tx: Transaction,
  filter: EventFilter,
  { limit, cursor }: PageRequest,
  direction: "asc" | "desc" = "desc",
): Promise<Page<FoundEvent>> {
  const values: unknown[] = [filter.tenantId];
  const bind: Bind = (value) => `$${values.push(value)}`;
  const { environmentIds, tags, since, until } = filter;
  const bounds = [
    cursor && `id ${direction === "asc" ? ">" : "<"} ${bind(cursor)}`,
    since && `id >= ${bind(firstIdAt(since))}`,
    until && `id < ${bind(firstIdAt(until))}`,
    // Built-in events' ids are hashes, nearly all of which lie beyond this.
    `id < ${bind(firstIdAt(new Date(Date.now() + dayMs)))}`,
  ];
  // A single environment is bound as a value, so that the planner knows how large it is.
  const [first, second] = environmentIds ?? [];
  const environment = environmentIds && (first && !second ? bind(first) : "reached.id");
  const page = `order by id ${direction} limit ${bind(limit + 1)}`;
  const { source, conditions } = indexFor(filter, environment, bind);
  const ranges = [
    environment === "reached.id" && `unnest(${bind(environmentIds)}::uuid[]) as reached (id)`,
    tags && `unnest(${bind(tags)}::text[]) as wanted (tag)`,
    `lateral (select id, bytes from (${source}) event where ${allOf([...bounds, ...conditions])} ${page}) found`,
  ];
  await preferIndexOrder(tx);
  const rows = await run<FoundEvent>(
    tx,
    `select distinct found.* from ${ranges.filter(Boolean).join(", ")} ${page}`,
    values,
  );
  return toPage(rows, limit, ({ id }) => id);
}

/** Reads by the most telling part of the filter. `is true` keeps the rest from drawing the planner to its own index. */
function indexFor(
  { tags, type, idempotency_key: key }: EventFilter,
  environment: string | null,
  bind: Bind,
): { source: string; conditions: (string | undefined)[] } {
  const here = allOf(["tenant_id = $1", environment && `environment_id = ${environment}`]);
  const events = "select id, type, tags, octet_length(data) as bytes from weave.events";
  const ofType = type && `type = ${bind(type)}`;
  if (key !== undefined) {
    return {
      // An environment has one event of a key, so there is no order to keep. The tenant has events_by_key.
      source: `${events} where ${here} and idempotency_key = ${bind(key)} ${environment ? "offset 0" : "and resource_id is null"}`,
      conditions: [ofType && `(${ofType}) is true`, tags && "wanted.tag = any (tags)"],
    };
  }
  if (!tags) return { source: `${events} where ${here} and resource_id is null`, conditions: [ofType] };
  return {
    source: `
      select event_id as id, e.type, e.bytes
      from weave.event_tags t
      cross join lateral (${events} where (tenant_id, id) = ($1, t.event_id) limit 1) e
      where ${here} and value = weave.tag_value(wanted.tag) and t.tag = wanted.tag`,
    conditions: [ofType],
  };
}

/** The tags that a person may mean: `order:1042` by `Order:1042`, and by `1042` too. */
export async function tagsMeantBy(
  tx: Transaction,
  { tenantId, environmentIds }: EventFilter,
  text: string,
): Promise<string[]> {
  await preferIndexOrder(tx);
  const rows = await run<{ tag: string }>(
    tx,
    `select distinct tag
     from unnest(coalesce($2::uuid[], '{null}')) as reached (id)
     cross join lateral (
       with recursive meant (tag) as (
         values ('' collate "C")
         union all
         select following.tag
         from meant
         cross join lateral (
           select tag from weave.event_tags t
           where tenant_id = $1 ${environmentIds ? "and environment_id = reached.id" : ""}
             and value = weave.tag_value($3) and t.tag > meant.tag
           order by tag
           limit 1
         ) following
       )
       select tag from meant offset 1 limit 50
     ) meant
     where strpos($3, ':') = 0 or lower(tag) = lower($3 collate "C")`,
    [tenantId, environmentIds, text],
  );
  return [...new Set([text, ...rows.map(({ tag }) => tag)])];
}
