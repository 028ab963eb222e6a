-- Readies deliveries whose wait is over. Returns their subscriptions, and the time to the next timer.
create or replace function weave.wake_timers(p_limit integer) returns table (hint text[], next_in_ms float8)
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set plan_cache_mode = force_generic_plan set jit = off set join_collapse_limit = 1
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set enable_incremental_sort = off
set enable_hashjoin = off set enable_mergejoin = off
as $$
declare
  v_now timestamptz := clock_timestamp();
begin
  with woken as (
    update weave.queue set due = null, blocked = false
    where ctid = any (array(
      select ctid from weave.queue
      where due <= v_now and leased_at is null
      order by due
      limit p_limit
      for update skip locked
    ))
    returning concat_ws('/', tenant_id, environment_id, subscription_id) as subscription
  )
  select array(select subscription from woken group by subscription) into hint;

  select 1000 * date_part('epoch', due - v_now) into next_in_ms
  from weave.queue
  where due < 'infinity' and leased_at is null
  order by due
  limit 1;
  return next;
end $$;

-- Leases that have run out, each with the retry policy that now applies to its delivery.
create or replace function weave.expired_leases(p_limit integer)
returns table (
  tenant_id uuid, environment_id uuid, subscription_id uuid, delivery_id uuid, token uuid,
  attempts integer, granted_attempts integer, last_outcome text, ordered boolean, retry jsonb
)
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set plan_cache_mode = force_generic_plan set jit = off set join_collapse_limit = 1
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set enable_incremental_sort = off
set enable_hashjoin = off set enable_mergejoin = off
as $$
begin
  return query
  select
    q.tenant_id, q.environment_id, q.subscription_id, q.delivery_id, q.lease_token,
    q.attempts, q.granted_attempts, q.last_outcome, q.ordering_key is not null, r.retry
  from weave.queue q
  cross join lateral (
    select * from weave.revisions r
    where (r.tenant_id, r.id) = (q.tenant_id, weave.revision_to_use(q.tenant_id, q.revision_id, (
      select s.revision_id from weave.subscriptions s
      where (s.tenant_id, s.environment_id, s.id) = (q.tenant_id, q.environment_id, q.subscription_id)
    )))
    limit 1
  ) r
  where q.leased_at is not null and q.due <= now()
  order by q.due
  limit p_limit;
end $$;
