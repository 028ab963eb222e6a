-- What replay does beyond retrying incidents. The caller holds the subscription's flow, under which it chose.

-- The next stored events that a subscription's current types and filter match, among p_limit of those between two places
-- in time. `last` is the place to go on from, or null at the end.
create or replace function weave.matching_events(
  p_tenant uuid, p_environment uuid, p_subscription uuid, p_event uuid, p_after uuid, p_before uuid, p_limit integer,
  out events uuid[], out last uuid
)
language sql stable security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
  select
    coalesce(array_agg(e.id order by e.place) filter (
      where e.project_id = s.project_id
        and coalesce(e.environment_id = s.environment_id, true)
        -- A test event is addressed to one subscription.
        and e.type <> 'weave.test'
        and not coalesce('weave:test' = any (e.tags), false)
        and case when weave.matches(s.event_types, s.wildcard_patterns, e.type, e.resource_id is not null)
          then s.filter is null or (
            select weave.filterable(data, to_jsonb(tags)) from weave.events where (tenant_id, id) = (p_tenant, e.id)
          ) @@ s.filter
        end
    ), '{}'),
    case when count(*) = p_limit then max(e.place::text collate "C")::uuid end
  from weave.subscriptions s
  cross join (
    (
      select id as place, id, project_id, environment_id, type, resource_id, tags from weave.events
      where p_event is null and (tenant_id, environment_id) = (p_tenant, p_environment) and resource_id is null
        and id > p_after and id < p_before
      order by 1
      limit p_limit
    )
    union all
    (
      select weave.place_in_time(emitted_at, id), id, project_id, environment_id, type, resource_id, tags from weave.events
      where p_event is null and tenant_id = p_tenant and resource_id is not null
        and weave.place_in_time(emitted_at, id) > p_after and weave.place_in_time(emitted_at, id) < p_before
      order by 1
      limit p_limit
    )
    union all
    select place, id, project_id, environment_id, type, resource_id, tags
    from (select * from weave.events where (tenant_id, id) = (p_tenant, p_event) limit 1) one
    cross join weave.place_in_time(emitted_at, id) as place
    where place > p_after and place < p_before
    order by 1
    limit p_limit
  ) e
  where (s.tenant_id, s.environment_id, s.id) = (p_tenant, p_environment, p_subscription)
$$;

-- Emits take their places in an order from a counter, which leaves no room between two. So a replayed event
-- takes a place below all of those, from the time in its id, and weave.make_way moves earlier ones there too.
create or replace function weave.replayed_sequence(p_event uuid) returns bigint
language sql immutable
return ('x' || encode(substr(uuid_send(p_event), 1, 8), 'hex'))::bit(64)::bigint | (1::bigint << 63);

-- Keeps whatever is unfinished and was emitted before these replayed rows ahead of them.
create or replace function weave.make_way(p_replayed weave.queue[]) returns void
language plpgsql as $$
declare
  v_key record;
begin
  for v_key in
    select tenant_id, subscription_id, ordering_key, max(sequence) as last
    from unnest(p_replayed)
    where ordering_key is not null
    group by 1, 2, 3
  loop
    update weave.queue
    set sequence = weave.replayed_sequence(event_id)
    where (tenant_id, subscription_id, ordering_key) = (v_key.tenant_id, v_key.subscription_id, v_key.ordering_key)
      and sequence > 0
      and weave.replayed_sequence(event_id) < v_key.last;

    update weave.incidents i
    set sequence = earlier.sequence
    from (
      select open.delivery_id, (
        select weave.replayed_sequence(d.event_id) from weave.deliveries d
        where (d.tenant_id, d.id) = (open.tenant_id, open.delivery_id)
      ) as sequence
      from weave.incidents open
      where (tenant_id, subscription_id, ordering_key) = (v_key.tenant_id, v_key.subscription_id, v_key.ordering_key)
        and closed_at is null
        and sequence > 0
      offset 0
    ) earlier
    where (i.tenant_id, i.delivery_id) = (v_key.tenant_id, earlier.delivery_id) and earlier.sequence < v_key.last;
  end loop;
end $$;

-- Resends that keep their events' order, where the subscription is ordered.
create or replace function weave.resend_in_order(p_tenant uuid, p_deliveries uuid[]) returns setof uuid
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
declare
  v_rows weave.queue[] := array(select q from weave.queue_resends(p_tenant, p_deliveries, true) q);
begin
  perform weave.make_way(v_rows);
  return query select delivery_id from unnest(v_rows);
end $$;

-- Gives each event a delivery on the subscription's current revision, and returns the new ids. It replaces the
-- event's undelivered ones on earlier revisions, of which p_waiting are those that were still queued.
create or replace function weave.add_deliveries(
  p_tenant uuid, p_environment uuid, p_subscription uuid, p_events uuid[], p_waiting uuid[]
) returns setof uuid
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set enable_seqscan = off set enable_bitmapscan = off set jit = off
set enable_hashjoin = off set enable_mergejoin = off
as $$
declare
  v_current weave.subscriptions;
  v_taken uuid[];
  v_stopped uuid[];
  v_added weave.queue[];
  v_replaced weave.incidents[];
begin
  select * into strict v_current from weave.subscriptions
  where (tenant_id, environment_id, id) = (p_tenant, p_environment, p_subscription);

  -- A dispatcher needs no flow to take a waiting delivery. Where one just has, the event is left to it.
  perform weave.lock_queued(p_tenant, p_waiting);
  select
    coalesce(array_agg(s.event_id) filter (where s.status in ('leased', 'delivered')), '{}'),
    array_agg(s.id) filter (where s.status in ('pending', 'retry'))
  into v_taken, v_stopped
  from unnest(p_waiting) as waiting (id)
  cross join lateral (
    select id, event_id, status from weave.delivery_states where (tenant_id, id) = (p_tenant, waiting.id) limit 1
  ) s;
  perform weave.close_queued(p_tenant, v_stopped);

  with intents as (
    insert into weave.deliveries
      (tenant_id, environment_id, id, subscription_id, revision_id, event_id, event_type, ordering_key, sequence)
    select
      p_tenant, p_environment, weave.time_ordered_id(), p_subscription, v_current.revision_id, e.id, e.type,
      e.ordering_key, case when e.ordering_key is not null then weave.replayed_sequence(e.id) end
    from unnest(p_events) as wanted (id)
    -- The lock keeps the event under its new delivery. One that is locked already is being removed.
    cross join lateral (
      select e.id, e.type, case when v_current.ordered then e.ordering_key end as ordering_key
      from weave.events e
      where (e.tenant_id, e.id) = (p_tenant, wanted.id)
      for key share skip locked
    ) e
    where wanted.id <> all (v_taken)
    returning *
  ), queued as (
    insert into weave.queue as q
      (tenant_id, environment_id, subscription_id, delivery_id, revision_id, event_id, ordering_key, sequence)
    select tenant_id, environment_id, subscription_id, id, revision_id, event_id, ordering_key, sequence
    from intents
    returning q
  ), replaced as (
    update weave.incidents i
    set closed_at = coalesce(i.closed_at, now()), replaced_by = successor.id
    from intents successor
    cross join lateral (
      select d.id from weave.deliveries d
      where (d.tenant_id, d.event_id) = (p_tenant, successor.event_id) and (d.subscription_id = p_subscription) is true
      offset 0
    ) earlier
    where (i.tenant_id, i.delivery_id) = (p_tenant, earlier.id)
    returning i
  )
  select array(select q from queued), array(select i from replaced where (i).ordering_key is not null)
  into v_added, v_replaced;

  perform weave.make_way(v_added);
  perform weave.unblock_key(p_tenant, p_subscription, ordering_key)
  from (select distinct ordering_key from unnest(v_replaced)) freed;
  return query select delivery_id from unnest(v_added);
end $$;
