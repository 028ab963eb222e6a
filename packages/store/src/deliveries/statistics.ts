import type { OutputOf, ParsedInputOf } from "@weave-outbox/core";
import type { Transaction } from "../database.ts";
import type { EnvironmentScope } from "../scoping.ts";
import { only, preferIndexOrder, run } from "../statements.ts";

type Statistics = OutputOf<"readStatistics">;
type Period = ParsedInputOf<"readStatistics">["period"];

const periods = {
  hour: { bucketSeconds: 60, buckets: 60 },
  day: { bucketSeconds: 1_800, buckets: 48 },
  week: { bucketSeconds: 10_800, buckets: 56 },
};

/** The start of the period, given a bucket's length $2 and their number $3. */
const inPeriod = "minute >= date_trunc('minute', now() - $3::integer * $2::interval)";

/**
 * Attempts over time, for the subscriptions whose current revisions are given, or for all. It reads at
 * most one tally per subscription and minute, however many deliveries there were.
 */
export function attemptStatistics(
  tx: Transaction,
  { tenantId, environmentId }: EnvironmentScope,
  period: Period,
  revisionIds: string[] | undefined,
): Promise<Statistics> {
  const tallies = `select t.*
    from weave.subscriptions s
    cross join lateral (
      select * from weave.attempt_tallies
      where (tenant_id, environment_id, subscription_id) = ($1, $4, s.id) and ${inPeriod}
      offset 0
    ) t
    where (s.tenant_id, s.environment_id) = ($1, $4) and ($5::uuid[] is null or s.revision_id = any ($5))`;
  return inBuckets(tx, tenantId, period, tallies, [environmentId, revisionIds]);
}

/** The same for a whole tenant, from at most one tally per minute. */
export function tenantStatistics(tx: Transaction, tenantId: string, period: Period): Promise<Statistics> {
  return inBuckets(
    tx,
    tenantId,
    period,
    `select * from weave.tenant_tallies where tenant_id = $1 and ${inPeriod}`,
  );
}

/** A period starts part-way through a bucket, so it touches one more than would fill it. */
async function inBuckets(
  tx: Transaction,
  tenantId: string,
  period: Period,
  tallies: string,
  moreValues: unknown[] = [],
): Promise<Statistics> {
  const { bucketSeconds, buckets: bucketCount } = periods[period];
  await preferIndexOrder(tx);
  const rows = await run<Statistics["buckets"][number]>(
    tx,
    `with sums as materialized (
       select date_bin($2, minute, 'epoch') as start,
              sum(acknowledged) as acknowledged, sum(failed) as failed, sum(total_duration_ms) as duration_ms
       from (${tallies}) tallies
       group by 1
     )
     select
       bucket.start,
       coalesce(sum(acknowledged), 0)::float8 as acknowledged,
       coalesce(sum(failed), 0)::float8 as failed,
       round(sum(duration_ms) / nullif(sum(acknowledged + failed), 0), 1)::float8 as mean_latency_ms
     from (
       select date_bin($2, now(), 'epoch') - n * $2::interval as start from generate_series(0, $3) n
     ) bucket
     left join sums on sums.start = bucket.start
     group by rollup (bucket.start)
     order by bucket.start nulls first`,
    [tenantId, `${bucketSeconds} seconds`, bucketCount, ...moreValues],
  );
  const { start, ...total } = only(rows);
  return { ...total, bucket_seconds: bucketSeconds, buckets: rows.slice(1) };
}
