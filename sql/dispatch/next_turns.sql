-- Up to p_limit subscriptions with ready deliveries. It walks tenants, then a tenant's environments, then
-- an environment's subscriptions, each as a ring from its cursor, and jumps through the ready index so
-- that idle ones cost nothing. A tenant gets at most half of the result and an environment a quarter.
-- A cursor moves only when its ring was cut short, and never waits for another dispatcher.
create or replace function weave.next_turns(p_limit integer)
returns table (
  tenant_id uuid, environment_id uuid, subscription_id uuid,
  held boolean, silent boolean, rate_wait_ms float8, cut_short boolean
)
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set plan_cache_mode = force_generic_plan set jit = off set join_collapse_limit = 1
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set enable_incremental_sort = off
set enable_hashjoin = off set enable_mergejoin = off
as $$
#variable_conflict use_column
declare
  v_left integer := p_limit;
  v_tenant_left integer;
  v_quota integer;
  v_tenant uuid;
  v_environment record;
  v_subscriptions uuid[];
  v_cut_short boolean := false;
begin
  if (select upper_inf(pauses) from weave.dispatch_control where singleton) then
    return;
  end if;

  for v_tenant in
    with recursive ring (id, ready) as (
      select last_tenant_id, false from weave.tenant_cursor where singleton
      union
      select coalesce(
        (select q.tenant_id from weave.queue q where q.due is null and q.tenant_id > ring.id
         order by q.tenant_id, q.environment_id, q.subscription_id limit 1),
        (select q.tenant_id from weave.queue q where q.due is null
         order by q.tenant_id, q.environment_id, q.subscription_id limit 1)
      ), true
      from ring
    )
    select id from ring where ready and id is not null
  loop
    v_tenant_left := least(v_left, (p_limit + 1) / 2);

    for v_environment in
      with recursive ring (id, ready) as (
        select last_environment_id, false from weave.environment_cursors where tenant_id = v_tenant
        union
        select coalesce(
          (select q.environment_id from weave.queue q
           where q.due is null and q.tenant_id = v_tenant and q.environment_id > ring.id
           order by q.environment_id, q.subscription_id limit 1),
          (select q.environment_id from weave.queue q where q.due is null and q.tenant_id = v_tenant
           order by q.environment_id, q.subscription_id limit 1)
        ), true
        from ring
      )
      select id from ring where ready and id is not null
    loop
      v_quota := least(v_tenant_left, (p_limit + 3) / 4);

      with recursive ring (id, ready) as (
        select last_subscription_id, false from weave.subscription_cursors
        where (tenant_id, environment_id) = (v_tenant, v_environment.id)
        union
        select coalesce(
          (select q.subscription_id from weave.queue q
           where q.due is null and (q.tenant_id, q.environment_id) = (v_tenant, v_environment.id)
             and q.subscription_id > ring.id
           order by q.subscription_id limit 1),
          (select q.subscription_id from weave.queue q
           where q.due is null and (q.tenant_id, q.environment_id) = (v_tenant, v_environment.id)
           order by q.subscription_id limit 1)
        ), true
        from ring
      )
      select array(select id from ring where ready and id is not null limit v_quota) into v_subscriptions;

      if cardinality(v_subscriptions) = v_quota then
        v_cut_short := true;
        update weave.subscription_cursors set last_subscription_id = v_subscriptions[v_quota]
        where ctid = (
          select ctid from weave.subscription_cursors
          where (tenant_id, environment_id) = (v_tenant, v_environment.id)
            and last_subscription_id <> v_subscriptions[v_quota]
          for update skip locked
        );
      end if;

      return query
      select
        v_tenant, v_environment.id, s.id, f.*, v_cut_short
      from unnest(v_subscriptions) as s (id)
      cross join lateral (
        select
          (f.pause_reason is not null or (f.probe_at is not null and weave.breaker_holds(f)))
            and not weave.has_stragglers(f) as held,
          f.silent_since is not null as silent,
          weave.rate_wait_ms(f, now()) as rate_wait_ms
        from weave.flows f
        where (f.tenant_id, f.environment_id, f.subscription_id) = (v_tenant, v_environment.id, s.id)
        limit 1
      ) f;

      v_left := v_left - cardinality(v_subscriptions);
      v_tenant_left := v_tenant_left - cardinality(v_subscriptions);
      if v_tenant_left = 0 then
        update weave.environment_cursors set last_environment_id = v_environment.id
        where ctid = (select ctid from weave.environment_cursors where tenant_id = v_tenant for update skip locked);
        exit;
      end if;
    end loop;

    if v_left = 0 then
      update weave.tenant_cursor set last_tenant_id = v_tenant
      where ctid = (select ctid from weave.tenant_cursor where singleton for update skip locked);
      exit;
    end if;
  end loop;
end $$;
