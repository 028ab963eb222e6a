-- A dispatcher's sign of life, or with a time of zero its signing off.
create or replace function weave.beat(p_dispatcher uuid, p_alive_for_ms integer, p_starting boolean) returns void
language sql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
  select weave.attend(p_starting) where p_alive_for_ms > 0;

  insert into weave.heartbeats values (p_dispatcher, now() + p_alive_for_ms * interval '1 millisecond')
  on conflict (dispatcher_id) do update set alive_until = excluded.alive_until;

  delete from weave.heartbeats
  where dispatcher_id in (select dispatcher_id from weave.heartbeats where alive_until <= now() for update skip locked);
$$;

-- Exact below 50,000 rows, and beyond that scaled up from about 2,000 of the table's pages.
create or replace function weave.count_cheaply(p_table regclass, p_condition text) returns float8
language plpgsql as $$
declare
  v_exact_below constant integer := 50000;
  v_share float8 := 2000.0 / greatest(2000, pg_relation_size(p_table) / current_setting('block_size')::integer);
  v_count bigint;
begin
  execute format('select count(*) from (select from %s where %s limit $1) counted', p_table, p_condition)
  into v_count using v_exact_below;
  if v_count < v_exact_below then
    return v_count;
  end if;
  execute format('select count(*) from %s tablesample system ($1) where %s', p_table, p_condition)
  into v_count using 100 * v_share;
  return greatest(v_exact_below, round(v_count / v_share));
end $$;

-- Since when the longest-waiting delivery could have been sent. It visits each subscription that has ready
-- deliveries once, however many it has.
create or replace function weave.oldest_due() returns timestamptz
language sql stable set enable_sort = off as $$
  with recursive waiting as (
    (select tenant_id, environment_id, subscription_id from weave.queue where due is null order by 1, 2, 3 limit 1)
    union all
    select following.*
    from waiting w
    cross join lateral (
      select tenant_id, environment_id, subscription_id from weave.queue
      where due is null and (tenant_id, environment_id, subscription_id) > (w.tenant_id, w.environment_id, w.subscription_id)
      order by 1, 2, 3
      limit 1
    ) following
  )
  select least(
    (select due from weave.queue where due < now() and leased_at is null order by due limit 1),
    (select due from weave.queue where due < now() and leased_at is not null order by due limit 1),
    min(greatest(
      weave.id_time(head.delivery_id),
      upper(f.pauses),
      -- A subscription that takes its deliveries at a set pace, or in order, is waiting only since it was served.
      f.rate_spent_until + make_interval(secs => 1 / f.rate_limit_per_second),
      case when f.ever_ordered then (
        select t.minute + interval '1 minute' from weave.attempt_tallies t
        where (t.tenant_id, t.environment_id, t.subscription_id) = (w.tenant_id, w.environment_id, w.subscription_id)
        order by t.minute desc
        limit 1
      ) end
    ))
  )
  from waiting w
  cross join lateral (
    select * from weave.flows f
    where (f.tenant_id, f.environment_id, f.subscription_id) = (w.tenant_id, w.environment_id, w.subscription_id)
      and f.pause_reason is null and f.failing_since is null
    limit 1
  ) f
  -- A ready retry no longer says when it fell due, so it is passed over.
  cross join lateral (
    select delivery_id
    from (
      select q.delivery_id, q.attempts from weave.queue q
      where q.due is null
        and (q.tenant_id, q.environment_id, q.subscription_id) = (f.tenant_id, f.environment_id, f.subscription_id)
      order by q.delivery_id
      limit 100
    ) first_ready
    where attempts = 0
    limit 1
  ) head
$$;

create or replace function weave.vital_signs() returns json
language sql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set jit = off set enable_bitmapscan = off
as $$
  select json_build_object(
    'backlog', weave.count_cheaply('weave.queue', 'true'),
    'openIncidents', weave.count_cheaply('weave.incidents', 'closed_at is null'),
    'dispatchPaused', upper_inf(c.pauses),
    'oldestDueSeconds', coalesce((
      select greatest(0, date_part('epoch', now() - greatest(since, upper(c.pauses))))
      from weave.oldest_due() as since
      where since is not null and not upper_inf(c.pauses)
    ), 0),
    'subscriptions', (
      select json_build_object(
        'failing', count(failing_since), 'breaker_open', count(probe_at), 'paused', count(pause_reason)
      )
      from weave.flows f
      where num_nonnulls(f.failing_since, f.probe_at, f.pause_reason) > 0 and (
        select s.active from weave.subscriptions s
        where (s.tenant_id, s.environment_id, s.id) = (f.tenant_id, f.environment_id, f.subscription_id)
      )
    ),
    'dispatchersAlive', (select count(*) from weave.heartbeats where alive_until > now()),
    'queueDeadRows', pg_stat_get_dead_tuples('weave.queue'::regclass),
    -- Each transaction that holds vacuum back, with its age. PostgreSQL hides the age of other roles'.
    'openTransactions', (
      select coalesce(json_object_agg(l.virtualxid, date_part('epoch', now() - a.xact_start)), '{}')
      from pg_stat_activity a
      join pg_locks l on l.pid = a.pid and l.virtualxid = l.virtualtransaction
      where a.datname = current_database() and a.usesysid is not null and a.pid <> pg_backend_pid()
        and num_nonnulls(a.backend_xmin, a.backend_xid) > 0
    )
  )
  from weave.dispatch_control c
$$;
