-- What operators do to deliveries. Each function takes delivery ids of one tenant, skips those
-- in the wrong state, and returns the ones it changed. The caller checks authority and writes the audit.

-- Ends each delivery's wait for its next attempt. A locked row is being woken or claimed already.
create or replace function weave.hasten_deliveries(p_tenant uuid, p_deliveries uuid[]) returns setof uuid
language sql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set enable_seqscan = off set jit = off
as $$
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
create or replace function weave.retry_incidents(p_tenant uuid, p_deliveries uuid[]) returns setof uuid
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set enable_seqscan = off set jit = off
as $$
begin
  perform weave.pass_breakers(p_tenant, p_deliveries);
  return query
  with reopened as (
    delete from weave.incidents where tenant_id = p_tenant and delivery_id = any (p_deliveries) returning *
  )
  insert into weave.queue (
    tenant_id, environment_id, subscription_id, delivery_id, revision_id, event_id,
    attempts, granted_attempts, last_outcome, ordering_key, sequence
  )
  select
    i.tenant_id, i.environment_id, i.subscription_id, i.delivery_id, i.revision_id,
    (select d.event_id from weave.deliveries d where (d.tenant_id, d.id) = (i.tenant_id, i.delivery_id)),
    i.attempts, i.attempts + 1, i.code, i.ordering_key, i.sequence
  from reopened i
  returning delivery_id;
end $$;

create or replace function weave.close_incidents(p_tenant uuid, p_deliveries uuid[]) returns setof uuid
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set enable_seqscan = off set jit = off
as $$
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
      perform weave.unblock_key(p_tenant, v_closed.subscription_id, v_closed.ordering_key);
    end if;
    return next v_closed.delivery_id;
  end loop;
end $$;

-- One more attempt for each delivered delivery. It is a duplicate, so it takes no place in any order.
create or replace function weave.resend_deliveries(p_tenant uuid, p_deliveries uuid[]) returns setof uuid
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set enable_seqscan = off set jit = off
as $$
begin
  perform weave.pass_breakers(p_tenant, p_deliveries);
  return query
  insert into weave.queue (
    tenant_id, environment_id, subscription_id, delivery_id, revision_id, event_id,
    attempts, granted_attempts, last_outcome
  )
  select
    d.tenant_id, d.environment_id, d.subscription_id, d.id, d.revision_id, d.event_id,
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

-- Gives each delivery's event a delivery on its subscription's current revision, if that is active and
-- has none. The new one keeps the old one's place in its order. Returns the new ids.
create or replace function weave.redirect_deliveries(p_tenant uuid, p_deliveries uuid[]) returns setof uuid
language sql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set enable_seqscan = off set jit = off
as $$
  -- Keeps retention from removing an event under its new delivery.
  select from weave.lock_flows_of(p_tenant, p_deliveries);

  with intents as (
    insert into weave.deliveries
      (tenant_id, environment_id, id, subscription_id, revision_id, event_id, event_type, ordering_key, sequence)
    select
      old.tenant_id, old.environment_id, weave.time_ordered_id(), old.subscription_id, current.revision_id,
      old.event_id, old.event_type,
      case when current.ordered then old.ordering_key end,
      case when current.ordered then old.sequence end
    -- A probe for each id, in the order given. Callers turn sorting off, so `order by` would walk all history.
    from unnest(p_deliveries) as wanted (id)
    cross join lateral (select * from weave.deliveries d where (d.tenant_id, d.id) = (p_tenant, wanted.id) limit 1) old
    cross join lateral (
      select * from weave.subscriptions d
      where (d.tenant_id, d.environment_id, d.id) = (old.tenant_id, old.environment_id, old.subscription_id)
      limit 1
    ) current
    where current.active
    on conflict (tenant_id, event_id, revision_id) do nothing
    returning *
  )
  insert into weave.queue
    (tenant_id, environment_id, subscription_id, delivery_id, revision_id, event_id, ordering_key, sequence)
  select tenant_id, environment_id, subscription_id, id, revision_id, event_id, ordering_key, sequence
  from intents
  returning delivery_id
$$;
