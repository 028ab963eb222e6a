import type { Transaction } from "../database.ts";
import { type Page, type PageRequest, toPage } from "../paging.ts";
import { environmentsWithin, type Reach } from "../search/reach.ts";
import { preferIndexOrder, run } from "../statements.ts";
import { type Health, healthOf, type SubscriptionPlace } from "./health.ts";

type State = Health["state"];

const aboveEveryId = "ffffffff-ffff-ffff-ffff-ffffffffffff";
const maxBatchSize = 500;

// A source gives the newest $3 subscriptions of tenant $1 before $2 that have some mark, from an index of only those.
const newest = (table: string, id: string, condition: string): string => `(
  select environment_id, ${id} as subscription_id from weave.${table}
  where tenant_id = $1 and ${id} < $2 and ${condition}
  order by ${id} desc
  limit $3
)`;

const everyOne = "num_nonnulls(deleted_at) = 0";

/** One probe for each subscription, however many incidents it has. */
function withOpenIncidents(condition: string): string {
  const firstBefore = (id: string): string => `
    select environment_id, subscription_id from weave.incidents
    where tenant_id = $1 and subscription_id < ${id} and closed_at is null and ${condition}
    order by subscription_id desc
    limit 1`;
  return `(
    with recursive found as (
      (${firstBefore("$2")})
      union all
      select next.* from found cross join lateral (${firstBefore("found.subscription_id")}) next
    )
    select * from found limit $3
  )`;
}

/** Where every subscription in each state is to be found, among some that are not. */
const sourcesOf: Record<State, string[]> = {
  healthy: [newest("subscriptions", "id", everyOne)],
  degraded: [
    withOpenIncidents("true"),
    `(
      select * from (
        select distinct environment_id, subscription_id from weave.attempt_tallies
        where tenant_id = $1 and only_failed and minute > now() - interval '15 minutes'
        offset 0
      ) recent
      where subscription_id < $2
    )`,
  ],
  blocked: [withOpenIncidents("ordering_key is not null")],
  failing: [newest("flows", "subscription_id", "num_nonnulls(failing_since) = 1")],
  paused: [
    newest("flows", "subscription_id", "num_nonnulls(pause_reason) = 1"),
    newest("subscriptions", "id", `${everyOne} and (select upper_inf(pauses) from weave.dispatch_control)`),
  ],
  disabled: [newest("subscriptions", "id", "not active and num_nulls(deleted_at) = 1")],
};

/** For a caller who sees only the environments $6. */
const inEnvironments = `(
  select found.* from unnest($6::uuid[]) as environment (id)
  cross join lateral ${newest("subscriptions", "id", "environment_id = environment.id")} found
)`;

/** Is within the reach $4, and is enabled or disabled as the states $5 need. */
const isWanted = `coalesce((
  select
    s.deleted_at is null
    and ($5::text[] is null or case when s.active then $5 <> '{disabled}' else 'disabled' = any ($5) end)
    and (select e.deleted_at is null from weave.environments e where e.id = s.environment_id)
    and exists (
      select from jsonb_to_recordset($4) as part ("projectId" uuid, "environmentId" uuid, resources text[])
      where coalesce("projectId" = s.project_id, true) and coalesce("environmentId" = s.environment_id, true)
        and (resources = '{}' or resources && (
          select array[r.name, s.id::text, r.id::text, r.connection_id::text] from weave.revisions r
          where (r.tenant_id, r.id) = ($1, s.revision_id)
        ))
    )
  from weave.subscriptions s
  where (s.tenant_id, s.environment_id, s.id) = ($1, candidate.environment_id, candidate.subscription_id)
), false)`;

/** A page of health, newest subscription first. Across a tenant, a search for trouble reads no healthy subscription. */
export async function listHealth(
  tx: Transaction,
  reach: Reach,
  { state: states, limit, cursor = aboveEveryId }: PageRequest & { state?: State[] },
): Promise<Page<Health>> {
  const { tenantId, parts } = reach;
  await preferIndexOrder(tx);
  const environmentIds = await environmentsWithin(tx, {
    tenantId,
    parts: parts.map((part) => ({ ...part, resources: [] })),
  });
  const sources = environmentIds
    ? [inEnvironments]
    : (states ?? ["healthy" as const]).flatMap((state) => sourcesOf[state]);
  const statement = `select *, ${isWanted} as wanted
    from (select distinct * from (${sources.join(" union all ")}) marked order by subscription_id desc limit $3) candidate
    order by subscription_id desc`;
  const filters = [JSON.stringify(parts), states, ...(environmentIds ? [environmentIds] : [])];

  const found: Health[] = [];
  let before: string | undefined = cursor;
  for (let count = limit + 1; before && found.length <= limit; count = Math.min(2 * count, maxBatchSize)) {
    const candidates: (SubscriptionPlace & { wanted: boolean })[] = await run(tx, statement, [
      tenantId,
      before,
      count,
      ...filters,
    ]);
    const health = await healthOf(
      tx,
      tenantId,
      candidates.filter(({ wanted }) => wanted),
    );
    found.push(...health.filter(({ state }) => states?.includes(state) ?? true));
    before = candidates[count - 1]?.subscription_id;
  }
  return toPage(found, limit, ({ destination_id }) => destination_id);
}
