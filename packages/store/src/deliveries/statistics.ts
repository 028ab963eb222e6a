import type { OutputOf, ParsedInputOf } from "@weave-outbox/core";
import type { Transaction } from "../database.ts";
import type { EnvironmentScope } from "../scoping.ts";
import { only, run } from "../statements.ts";

type Statistics = OutputOf<"readStatistics">;

const periods = {
  hour: { bucketSeconds: 60, buckets: 60 },
  day: { bucketSeconds: 1_800, buckets: 48 },
  week: { bucketSeconds: 10_800, buckets: 56 },
};

/**
 * Attempts over time, for the subscriptions whose current revisions are given, or for all. It reads at
 * most one tally per subscription and minute, however many deliveries there were. A period starts part-way
 * through a bucket, so it touches one more than would fill it.
 */
export async function attemptStatistics(
  tx: Transaction,
  scope: EnvironmentScope,
  period: ParsedInputOf<"readStatistics">["period"],
  revisionIds: string[] | undefined,
): Promise<Statistics> {
  const { bucketSeconds, buckets: bucketCount } = periods[period];
  const rows = await run<Statistics["buckets"][number]>(
    tx,
    `select
       bucket.start,
       coalesce(sum(t.acknowledged), 0)::float8 as acknowledged,
       coalesce(sum(t.failed), 0)::float8 as failed,
       round(sum(t.duration_ms) / nullif(sum(t.acknowledged + t.failed), 0), 1)::float8 as mean_latency_ms
     from (
       select date_bin($4, now(), 'epoch') - n * $4::interval as start from generate_series(0, $5) n
     ) bucket
     left join weave.subscriptions d
       on (d.tenant_id, d.environment_id) = ($1, $2) and ($3::uuid[] is null or d.revision_id = any ($3))
     left join lateral (
       select sum(acknowledged) as acknowledged, sum(failed) as failed, sum(total_duration_ms) as duration_ms
       from weave.attempt_tallies
       where (tenant_id, environment_id, subscription_id) = ($1, $2, d.id)
         and minute >= greatest(bucket.start, date_trunc('minute', now() - $5 * $4::interval))
         and minute < bucket.start + $4
     ) t on true
     group by rollup (bucket.start)
     order by bucket.start nulls first`,
    [scope.tenantId, scope.environmentId, revisionIds, `${bucketSeconds} seconds`, bucketCount],
  );
  const { start, ...total } = only(rows);
  return { ...total, bucket_seconds: bucketSeconds, buckets: rows.slice(1) };
}
