create or replace function weave.add_tallies(
  p_tenants uuid[], p_environments uuid[], p_subscriptions uuid[],
  p_acknowledged integer[], p_failed integer[], p_durations_ms bigint[]
) returns void
language sql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
  insert into weave.attempt_tallies as t
    (tenant_id, environment_id, subscription_id, acknowledged, failed, total_duration_ms, minute, last_attempt_at, only_failed)
  select *, date_trunc('minute', now()), now(), acknowledged = 0
  from unnest(p_tenants, p_environments, p_subscriptions, p_acknowledged, p_failed, p_durations_ms)
    as added (tenant_id, environment_id, subscription_id, acknowledged, failed, duration_ms)
  order by 1, 2, 3
  on conflict (tenant_id, environment_id, subscription_id, minute) do update
  set acknowledged = t.acknowledged + excluded.acknowledged,
      failed = t.failed + excluded.failed,
      total_duration_ms = t.total_duration_ms + excluded.total_duration_ms,
      last_attempt_at = excluded.last_attempt_at,
      only_failed = t.only_failed and excluded.only_failed;

  insert into weave.tenant_tallies as t (tenant_id, minute, acknowledged, failed, total_duration_ms)
  select tenant_id, date_trunc('minute', now()), sum(acknowledged), sum(failed), sum(duration_ms)
  from unnest(p_tenants, p_acknowledged, p_failed, p_durations_ms) as added (tenant_id, acknowledged, failed, duration_ms)
  group by tenant_id
  order by tenant_id
  on conflict (tenant_id, minute) do update
  set acknowledged = t.acknowledged + excluded.acknowledged,
      failed = t.failed + excluded.failed,
      total_duration_ms = t.total_duration_ms + excluded.total_duration_ms;
$$;

-- A subscription's newest tally stays, since it says when the last attempt was.
create or replace function weave.prune_tallies(p_days integer) returns void
language sql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
  delete from weave.attempt_tallies
  where ctid = any (array(
    select ctid from weave.attempt_tallies t
    where minute < now() - make_interval(days => p_days) and exists (
      select from weave.attempt_tallies newer
      where (newer.tenant_id, newer.environment_id, newer.subscription_id) = (t.tenant_id, t.environment_id, t.subscription_id)
        and newer.minute > t.minute
      offset 0
    )
    for update skip locked
  ));

  delete from weave.tenant_tallies
  where ctid = any (array(
    select ctid from weave.tenant_tallies where minute < now() - make_interval(days => p_days) for update skip locked
  ));
$$;
