-- Finding due work: which destinations get a turn, and which timers have run out.

-- Up to p_limit destinations with ready deliveries. It walks tenants, then a tenant's environments, then
-- an environment's destinations, each as a ring from its cursor, and jumps through the ready index so
-- that idle ones cost nothing. A tenant gets at most half of the answer and an environment a quarter.
-- A cursor moves only when its ring was cut short, and never waits for another dispatcher.
create function weave.next_turns(p_limit integer)
returns table (tenant_id uuid, environment_id uuid, destination_id uuid, held boolean, failing boolean, cut_short boolean)
language plpgsql security definer as $$
#variable_conflict use_column
declare
  v_left integer := p_limit;
  v_tenant_left integer;
  v_quota integer;
  v_tenant uuid;
  v_environment record;
  v_destinations uuid[];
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
         order by q.tenant_id, q.environment_id, q.destination_id limit 1),
        (select q.tenant_id from weave.queue q where q.due is null
         order by q.tenant_id, q.environment_id, q.destination_id limit 1)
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
           order by q.environment_id, q.destination_id limit 1),
          (select q.environment_id from weave.queue q where q.due is null and q.tenant_id = v_tenant
           order by q.environment_id, q.destination_id limit 1)
        ), true
        from ring
      )
      select id from ring where ready and id is not null
    loop
      v_quota := least(v_tenant_left, (p_limit + 3) / 4);

      with recursive ring (id, ready) as (
        select last_destination_id, false from weave.destination_cursors
        where (tenant_id, environment_id) = (v_tenant, v_environment.id)
        union
        select coalesce(
          (select q.destination_id from weave.queue q
           where q.due is null and (q.tenant_id, q.environment_id) = (v_tenant, v_environment.id)
             and q.destination_id > ring.id
           order by q.destination_id limit 1),
          (select q.destination_id from weave.queue q
           where q.due is null and (q.tenant_id, q.environment_id) = (v_tenant, v_environment.id)
           order by q.destination_id limit 1)
        ), true
        from ring
      )
      select array(select id from ring where ready and id is not null limit v_quota) into v_destinations;

      if cardinality(v_destinations) = v_quota then
        v_cut_short := true;
        update weave.destination_cursors set last_destination_id = v_destinations[v_quota]
        where ctid = (
          select ctid from weave.destination_cursors
          where (tenant_id, environment_id) = (v_tenant, v_environment.id)
            and last_destination_id <> v_destinations[v_quota]
          for update skip locked
        );
      end if;

      return query
      select
        v_tenant, v_environment.id, d.id,
        f.pause_reason is not null or coalesce(f.probe_at > now(), false), f.failing_since is not null, v_cut_short
      from unnest(v_destinations) as d (id)
      cross join lateral (
        select * from weave.flows f
        where (f.tenant_id, f.environment_id, f.destination_id) = (v_tenant, v_environment.id, d.id)
        limit 1
      ) f;

      v_left := v_left - cardinality(v_destinations);
      v_tenant_left := v_tenant_left - cardinality(v_destinations);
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

-- Readies deliveries whose wait is over. Answers their destinations, and the time to the next timer.
create function weave.wake_timers(p_limit integer) returns table (hint text[], next_in_ms float8)
language plpgsql security definer as $$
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
    returning concat_ws('/', tenant_id, environment_id, destination_id) as destination
  )
  select array(select destination from woken group by destination) into hint;

  select 1000 * date_part('epoch', due - v_now) into next_in_ms
  from weave.queue
  where due < 'infinity' and leased_at is null
  order by due
  limit 1;
  return next;
end $$;
