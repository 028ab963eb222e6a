-- Removes events with their deliveries and history, and moves on any ordering key that those held up.
-- The caller holds their flows.
create or replace function weave.remove_events(p_tenant uuid, p_events uuid[]) returns weave.removal
language plpgsql as $$
declare
  v_removed record;
begin
  with deliveries as (
    delete from weave.deliveries where tenant_id = p_tenant and event_id = any (p_events) returning environment_id, id
  ), queued as (
    delete from weave.queue q using deliveries d
    where (q.tenant_id, q.environment_id, q.delivery_id) = (p_tenant, d.environment_id, d.id)
    returning q.subscription_id, q.ordering_key
  ), incidents as (
    delete from weave.incidents i using deliveries d
    where (i.tenant_id, i.environment_id, i.delivery_id) = (p_tenant, d.environment_id, d.id)
    returning i.subscription_id, i.ordering_key
  ), attempts as (
    delete from weave.attempts a using deliveries d
    where (a.tenant_id, a.environment_id, a.delivery_id) = (p_tenant, d.environment_id, d.id)
    returning 1
  ), events as (
    delete from weave.events where tenant_id = p_tenant and id = any (p_events) returning 1
  )
  select
    ((select count(*) from events), (select count(*) from deliveries), (select count(*) from attempts))::weave.removal as counts,
    array_agg(subscription_id) as subscriptions,
    array_agg(ordering_key) as keys
  into v_removed
  from (table queued union table incidents) unfinished
  where ordering_key is not null;

  perform weave.unblock_key(p_tenant, k.subscription_id, k.ordering_key)
  from unnest(v_removed.subscriptions, v_removed.keys) as k (subscription_id, ordering_key);
  return v_removed.counts;
end $$;

-- Removes one application event whatever its deliveries are doing, and returns where each of them stood.
-- The deliveries go with it, so that nothing is left to send other bytes in its name.
create or replace function weave.erase_event(p_tenant uuid, p_environment uuid, p_event uuid)
returns table (id uuid, type text, deliveries json)
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set jit = off set enable_seqscan = off set enable_bitmapscan = off
set enable_sort = off set enable_hashjoin = off set enable_mergejoin = off
as $$
begin
  perform weave.lock_flows_of_events(p_tenant, array[p_event]);
  select e.id, e.type into id, type from weave.events e
  where (e.tenant_id, e.id, e.environment_id) = (p_tenant, p_event, p_environment) and e.resource_id is null
  for update;
  if not found then
    return;
  end if;

  select coalesce(json_agg(stood), '[]') into deliveries
  from (
    select s.id, s.subscription_name, s.status, s.attempts from weave.delivery_states s
    where (s.tenant_id, s.event_id) = (p_tenant, p_event)
  ) stood;

  perform weave.remove_events(p_tenant, array[p_event]);
  return next;
end $$;

-- The same for many application events. Returns how many were still there.
create or replace function weave.erase_events(p_tenant uuid, p_events uuid[]) returns integer
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set jit = off set enable_seqscan = off set enable_bitmapscan = off
set enable_sort = off set enable_hashjoin = off set enable_mergejoin = off
as $$
declare
  v_events uuid[];
begin
  perform weave.lock_flows_of_events(p_tenant, p_events);
  v_events := array(
    select id from weave.events
    where tenant_id = p_tenant and id = any (p_events) and resource_id is null
    order by id
    for update
  );
  return (weave.remove_events(p_tenant, v_events)).events;
end $$;
