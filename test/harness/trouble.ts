/**
 * Gives a tenant a week of traffic and `each` customers in each kind of trouble:
 * failing, paused, and with only failures of late. Every customer has sent in the last few minutes.
 */
export async function seedTrouble({ db, tenant_id }, each) {
  const kinds = `(
    select tenant_id, environment_id, subscription_id, case when n < 3 * $2 then n % 3 end as kind
    from (select *, row_number() over (order by md5(subscription_id::text)) - 1 as n from weave.flows where tenant_id = $1) f
  ) k`;
  for (const statement of [
    `update weave.flows f
     set failed_at = now(), failed_status = 503,
         failing_since = case when kind = 0 then now() end,
         pause_reason = case when kind = 1 then 'gone' end, pauses = weave.with_pause(pauses, kind = 1)
     from ${kinds}
     where (f.tenant_id, f.environment_id, f.subscription_id) = (k.tenant_id, k.environment_id, k.subscription_id) and kind < 2`,
    `insert into weave.attempt_tallies
       (tenant_id, environment_id, subscription_id, minute, acknowledged, failed, total_duration_ms, only_failed)
     select tenant_id, environment_id, subscription_id, date_trunc('minute', now()) - ago * interval '1 minute',
            (kind is null)::integer, (kind is not null)::integer, 80, kind is not null
     from ${kinds}, generate_series(0, 1) ago`,
  ]) {
    await db.sql(statement, [tenant_id, each]);
  }
  await db.sql(
    `insert into weave.tenant_tallies (tenant_id, minute, acknowledged, failed, total_duration_ms)
     select $1, date_trunc('minute', now()) - ago * interval '1 minute', 100, 1, 8000
     from generate_series(0, 8 * 24 * 60) ago`,
    [tenant_id],
  );
}
