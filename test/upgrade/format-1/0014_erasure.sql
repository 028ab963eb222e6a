-- Removing an event with its history: on request here, and by age in retention.

create type weave.removal as (events bigint, deliveries bigint, attempts bigint);

-- Retry, resend and replay all take the flow's lock, so under it no finished delivery comes back to life.
create function weave.lock_flows_of_events(p_tenant uuid, p_events uuid[]) returns void
language plpgsql as $$
begin
  perform weave.lock_flows_of(p_tenant, array(
    select id from weave.deliveries where tenant_id = p_tenant and event_id = any (p_events)
  ));
end $$;

-- Removes events with their history. The caller holds their flows, and has seen that none is queued.
create function weave.remove_events(p_tenant uuid, p_events uuid[]) returns weave.removal
language sql as $$
  with deliveries as (
    delete from weave.deliveries where tenant_id = p_tenant and event_id = any (p_events) returning environment_id, id
  ), incidents as (
    delete from weave.incidents i using deliveries d
    where (i.tenant_id, i.environment_id, i.delivery_id) = (p_tenant, d.environment_id, d.id)
  ), attempts as (
    delete from weave.attempts a using deliveries d
    where (a.tenant_id, a.environment_id, a.delivery_id) = (p_tenant, d.environment_id, d.id)
    returning 1
  ), events as (
    delete from weave.events where tenant_id = p_tenant and id = any (p_events) returning 1
  )
  select (select count(*) from events), (select count(*) from deliveries), (select count(*) from attempts)
$$;

-- Removes one application event whatever its deliveries are doing, and answers where each of them stood.
-- The deliveries go with it, so that nothing is left to send other bytes in its name.
create function weave.erase_event(p_tenant uuid, p_environment uuid, p_event uuid)
returns table (id uuid, type text, deliveries json)
language plpgsql security definer as $$
declare
  v_delivery weave.deliveries;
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

  for v_delivery in select * from weave.deliveries d where (d.tenant_id, d.event_id) = (p_tenant, p_event) loop
    delete from weave.queue where (tenant_id, environment_id, delivery_id) = (p_tenant, p_environment, v_delivery.id);
    if v_delivery.ordering_key is not null then
      perform weave.unblock_key(p_tenant, v_delivery.destination_id, v_delivery.ordering_key);
    end if;
  end loop;
  perform weave.remove_events(p_tenant, array[p_event]);
  return next;
end $$;

-- Index probes, whatever the statistics say.
alter function weave.erase_event
  set search_path = '' set jit = off set enable_seqscan = off set enable_bitmapscan = off
  set enable_sort = off set enable_hashjoin = off set enable_mergejoin = off;
