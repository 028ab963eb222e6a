-- A tenant's events between two places in time, oldest first, cut short at about p_limit deliveries.
create or replace function weave.events_between(p_tenant uuid, p_after uuid, p_before uuid, p_limit integer)
returns table (id uuid, place uuid)
language sql stable as $$
  select id, place
  from (
    select id, place, sum(fan_out) over (order by place) - fan_out as deliveries_before
    from (
      select id, id as place from weave.events
      where tenant_id = p_tenant and resource_id is null and id > p_after and id < p_before
      union all
      select id, weave.place_in_time(emitted_at, id) from weave.events
      where tenant_id = p_tenant and resource_id is not null
        and weave.place_in_time(emitted_at, id) > p_after and weave.place_in_time(emitted_at, id) < p_before
      order by place
      limit p_limit
    ) oldest
    cross join lateral (
      select count(*) as fan_out from weave.deliveries d where (d.tenant_id, d.event_id) = (p_tenant, oldest.id)
    ) counted
  ) running
  where deliveries_before < p_limit
$$;

-- Whether an unfinished delivery has been abandoned with its subscription, which is gone or disabled. One that is
-- disabled on a reviewed connection still sends its queue, unless it is paused.
create or replace function weave.is_abandoned(d weave.deliveries, p_is_queued boolean) returns boolean
language plpgsql stable as $$
begin
  return (
    select f.pause_reason is not distinct from 'gone'
      or weave.is_shut(s, d.revision_id)
      or (not s.active and (not p_is_queued or f.pause_reason is not null))
    from weave.subscriptions s
    join weave.flows f on (f.tenant_id, f.environment_id, f.subscription_id) = (d.tenant_id, d.environment_id, d.subscription_id)
    where (s.tenant_id, s.environment_id, s.id) = (d.tenant_id, d.environment_id, d.subscription_id)
  );
end $$;

-- Those of the events that are no longer needed by a queued delivery or an open incident.
create or replace function weave.finished_events(p_tenant uuid, p_events uuid[]) returns uuid[]
language sql stable as $$
  select array(
    select e.id
    from unnest(p_events) as e (id)
    where not exists (
      select from weave.deliveries d
      where (d.tenant_id, d.event_id) = (p_tenant, e.id)
        and coalesce(
          (select q.leased_at is not null or not weave.is_abandoned(d, true) from weave.queue q
           where (q.tenant_id, q.environment_id, q.delivery_id) = (p_tenant, d.environment_id, d.id)),
          (select i.closed_at is null and not weave.is_abandoned(d, false) from weave.incidents i
           where (i.tenant_id, i.environment_id, i.delivery_id) = (p_tenant, d.environment_id, d.id))
        )
      offset 0
    )
  )
$$;

-- One batch of retention. Returns what it removed or, once the pass is over, the pass's totals. Returns
-- nothing between passes, or while another replica is at work.
create or replace function weave.expire_events(p_days float8, p_limit integer) returns table (removed json, totals json)
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set jit = off set enable_seqscan = off set enable_bitmapscan = off
set enable_sort = off set enable_hashjoin = off set enable_mergejoin = off
as $$
declare
  v_nil constant uuid := '00000000-0000-0000-0000-000000000000';
  v_keep interval := p_days * interval '24 hours';
  v_before uuid := weave.place_in_time(greatest(now() - v_keep, 'epoch'), v_nil);
  v_pass weave.retention_pass;
  v_tenant uuid;
  v_events uuid[];
  v_last uuid;
  v_finished uuid[];
  v_removal weave.removal;
begin
  select * into v_pass from weave.retention_pass
  where coalesce(finished_at < now() - least(v_keep, '10 minutes'), true)
  for update skip locked;
  if not found then
    return;
  elsif v_pass.finished_at is not null then
    update weave.retention_pass
    set (at_tenant, after_place, events, deliveries, attempts, skipped, finished_at) = (v_nil, v_nil, 0, 0, 0, 0, null)
    returning * into v_pass;
  end if;

  for v_tenant in select id from weave.tenants where id >= v_pass.at_tenant order by id loop
    select array_agg(id), (array_agg(place order by place desc))[1] into v_events, v_last
    from weave.events_between(
      v_tenant, case when v_tenant = v_pass.at_tenant then v_pass.after_place else v_nil end, v_before, p_limit
    );
    continue when v_events is null;

    v_finished := weave.finished_events(v_tenant, v_events);
    perform weave.lock_flows_of_events(v_tenant, v_finished);
    -- A backfill may be adding a delivery for a subscription that has none of them yet.
    perform from weave.events where tenant_id = v_tenant and id = any (v_finished) for update;
    -- Asked again under the locks, since a retry, resend or replay may have come first.
    v_removal := weave.remove_events(v_tenant, weave.finished_events(v_tenant, v_finished));

    update weave.retention_pass
    set at_tenant = v_tenant,
        after_place = v_last,
        events = events + v_removal.events,
        deliveries = deliveries + v_removal.deliveries,
        attempts = attempts + v_removal.attempts,
        skipped = skipped + cardinality(v_events) - v_removal.events;
    return query select to_json(v_removal), null::json;
    return;
  end loop;

  return query
  update weave.retention_pass set finished_at = now()
  returning
    '{}'::json,
    json_build_object('events', events, 'deliveries', deliveries, 'attempts', attempts, 'skipped', skipped);
end $$;
