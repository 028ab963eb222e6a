-- What operators do to deliveries. Each function takes delivery ids of one tenant, skips those
-- in the wrong state, and answers the ones it changed. The caller checks authority and writes the audit.

-- Ordering, rate limits and the breaker are decided under the flow's row lock, taken in key order.
create function weave.lock_flows_of(p_tenant uuid, p_deliveries uuid[]) returns setof weave.flows
language sql as $$
  select f.*
  from (
    select distinct d.environment_id, d.destination_id
    from unnest(p_deliveries) as wanted (id)
    cross join lateral (select * from weave.deliveries d where (d.tenant_id, d.id) = (p_tenant, wanted.id) limit 1) d
    order by 1, 2
  ) d
  cross join lateral (
    select * from weave.flows f
    where (f.tenant_id, f.environment_id, f.destination_id) = (p_tenant, d.environment_id, d.destination_id)
    for no key update
  ) f
$$;

-- Readies the first delivery of an ordering key. If it is still not the key's head, claiming blocks it again.
create function weave.unblock_key(p_tenant uuid, p_destination uuid, p_key text) returns void
language plpgsql as $$
begin
  update weave.queue
  set blocked = false, due = null
  where blocked and ctid = (
    select ctid from weave.queue
    where (tenant_id, destination_id, ordering_key) = (p_tenant, p_destination, p_key)
    order by sequence
    limit 1
  );
end $$;

-- Locks these deliveries' flows. A person asked for their attempts, so an open breaker is closed. A lone
-- delivery becomes its next probe instead, since an older backlog would go first and open it again.
create function weave.pass_breakers(p_tenant uuid, p_deliveries uuid[]) returns void
language plpgsql as $$
declare
  v_flow weave.flows;
begin
  for v_flow in select * from weave.lock_flows_of(p_tenant, p_deliveries) loop
    update weave.flows
    set probe_at = case when cardinality(p_deliveries) = 1 then now() end,
        -- A probe takes the delivery after this id, and only random digits end a real one.
        last_probe_id = overlay(p_deliveries[1]::text placing '000000000000' from 25)::uuid
    where (tenant_id, environment_id, destination_id) = (p_tenant, v_flow.environment_id, v_flow.destination_id)
      and probe_at is not null;
  end loop;
end $$;

-- Ends each delivery's wait for its next attempt. A locked row is being woken or claimed already.
create function weave.hasten_deliveries(p_tenant uuid, p_deliveries uuid[]) returns setof uuid
language sql security definer set search_path = '' set enable_seqscan = off set jit = off as $$
  select weave.pass_breakers(p_tenant, p_deliveries);

  update weave.queue set due = null
  where ctid = any (array(
    select q.location
    from unnest(p_deliveries) as wanted (id)
    cross join lateral (select * from weave.deliveries d where (d.tenant_id, d.id) = (p_tenant, wanted.id) limit 1) d
    cross join lateral (
      select q.ctid as location from weave.queue q
      where (q.tenant_id, q.environment_id, q.delivery_id) = (d.tenant_id, d.environment_id, d.id)
        and q.leased_at is null and not q.blocked
      for update skip locked
    ) q
  ))
  returning delivery_id
$$;

-- One more attempt for each incident. Deleting the incident is what makes racing callers add only one.
create function weave.retry_incidents(p_tenant uuid, p_deliveries uuid[]) returns setof uuid
language plpgsql security definer set search_path = '' set enable_seqscan = off set jit = off as $$
begin
  perform weave.pass_breakers(p_tenant, p_deliveries);
  return query
  with reopened as (
    delete from weave.incidents where tenant_id = p_tenant and delivery_id = any (p_deliveries) returning *
  )
  insert into weave.queue (
    tenant_id, environment_id, destination_id, delivery_id, subscription_id, event_id,
    attempts, granted_attempts, last_outcome, ordering_key, sequence
  )
  select
    i.tenant_id, i.environment_id, i.destination_id, i.delivery_id, i.subscription_id,
    (select d.event_id from weave.deliveries d where (d.tenant_id, d.id) = (i.tenant_id, i.delivery_id)),
    i.attempts, i.attempts + 1, i.code, i.ordering_key, i.sequence
  from reopened i
  returning delivery_id;
end $$;

create function weave.close_incidents(p_tenant uuid, p_deliveries uuid[]) returns setof uuid
language plpgsql security definer set search_path = '' set enable_seqscan = off set jit = off as $$
declare
  v_closed weave.incidents;
begin
  perform weave.lock_flows_of(p_tenant, p_deliveries);
  for v_closed in
    update weave.incidents set closed_at = now()
    where tenant_id = p_tenant and delivery_id = any (p_deliveries) and num_nulls(closed_at) = 1
    returning *
  loop
    if v_closed.ordering_key is not null then
      perform weave.unblock_key(p_tenant, v_closed.destination_id, v_closed.ordering_key);
    end if;
    return next v_closed.delivery_id;
  end loop;
end $$;

-- One more attempt for each delivered delivery. It is a duplicate, so it takes no place in any order.
create function weave.resend_deliveries(p_tenant uuid, p_deliveries uuid[]) returns setof uuid
language plpgsql security definer set search_path = '' set enable_seqscan = off set jit = off as $$
begin
  perform weave.pass_breakers(p_tenant, p_deliveries);
  return query
  insert into weave.queue (
    tenant_id, environment_id, destination_id, delivery_id, subscription_id, event_id,
    attempts, granted_attempts, last_outcome
  )
  select
    d.tenant_id, d.environment_id, d.destination_id, d.id, d.subscription_id, d.event_id,
    last.generation, last.generation + 1, last.outcome
  from weave.deliveries d
  cross join lateral (
    select a.generation, a.outcome
    from weave.attempts a
    where (a.tenant_id, a.environment_id, a.delivery_id) = (d.tenant_id, d.environment_id, d.id)
    order by a.generation desc
    limit 1
  ) last
  where d.tenant_id = p_tenant
    and d.id = any (p_deliveries)
    and last.outcome = 'ACK'
    and not exists (
      select from weave.queue q
      where (q.tenant_id, q.environment_id, q.delivery_id) = (d.tenant_id, d.environment_id, d.id)
      offset 0
    )
  returning delivery_id;
end $$;

-- Gives each delivery's event a delivery on its destination's current revision, if that is active and
-- has none. The new one keeps the old one's place in its order. Answers the new ids.
create function weave.redirect_deliveries(p_tenant uuid, p_deliveries uuid[]) returns setof uuid
language sql security definer set search_path = '' set enable_seqscan = off set jit = off as $$
  -- Keeps retention from removing an event under its new delivery.
  select from weave.lock_flows_of(p_tenant, p_deliveries);

  with intents as (
    insert into weave.deliveries
      (tenant_id, environment_id, id, destination_id, subscription_id, event_id, event_type, ordering_key, sequence)
    select
      old.tenant_id, old.environment_id, weave.time_ordered_id(), old.destination_id, current.subscription_id,
      old.event_id, old.event_type,
      case when current.ordered then old.ordering_key end,
      case when current.ordered then old.sequence end
    -- A probe for each id, in the order given. Callers turn sorting off, so `order by` would walk all history.
    from unnest(p_deliveries) as wanted (id)
    cross join lateral (select * from weave.deliveries d where (d.tenant_id, d.id) = (p_tenant, wanted.id) limit 1) old
    cross join lateral (
      select * from weave.destinations d
      where (d.tenant_id, d.environment_id, d.id) = (old.tenant_id, old.environment_id, old.destination_id)
      limit 1
    ) current
    where current.active
    on conflict (tenant_id, event_id, subscription_id) do nothing
    returning *
  )
  insert into weave.queue
    (tenant_id, environment_id, destination_id, delivery_id, subscription_id, event_id, ordering_key, sequence)
  select tenant_id, environment_id, destination_id, id, subscription_id, event_id, ordering_key, sequence
  from intents
  returning delivery_id
$$;

-- Ends the retry waits of a destination's superseded revisions, so that their deliveries move to the
-- new URL now. Call it until it answers less than the limit.
create function weave.hasten_superseded(p_tenant uuid, p_environment uuid, p_destination uuid, p_limit integer)
returns integer
language sql security definer set search_path = '' set enable_seqscan = off set jit = off as $$
  with hastened as (
    update weave.queue set due = null
    where ctid = any (array(
      select q.ctid
      from weave.queue q
      where (q.tenant_id, q.environment_id, q.destination_id) = (p_tenant, p_environment, p_destination)
        and q.attempts > 0 and q.leased_at is null and num_nulls(q.due) = 0 and not q.blocked
        and q.subscription_id = any (array(
          select b.subscription_id from weave.source_bindings b
          where (b.tenant_id, b.environment_id) = (p_tenant, p_environment) and b.superseded
        ))
      limit p_limit
      for update skip locked
    ))
    returning 1
  )
  select count(*) from hastened
$$;
