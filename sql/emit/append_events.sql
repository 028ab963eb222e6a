-- A change with a built-in event shares its project's fan-out lock, and saving on a reviewed connection takes
-- it exclusively. Application events take no lock, so no save can wait for an application or make one wait.
create or replace function weave.fan_out_lock(p_project uuid) returns bigint
language sql immutable
return (x'77656176'::bigint << 32) | (uuid_hash(p_project) & x'ffffffff'::bigint);

-- Stores events of one tenant and a delivery for each subscription that they match. Returns one row an
-- event, in order. `hint` names the subscriptions that gained work, for a notification on weave_ready.
create or replace function weave.append_events(
  p_tenant uuid,
  p_projects uuid[],
  p_environments uuid[],
  p_types text[],
  p_data text[],
  p_idempotency_keys text[] default null,
  p_ordering_keys text[] default null,
  p_ids uuid[] default null,
  p_resources uuid[] default null,
  p_only_subscription uuid default null,
  p_tags jsonb[] default null,
  p_traceparents text[] default null
) returns table (id uuid, deliveries integer, hint text[])
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set plan_cache_mode = force_generic_plan
set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
#variable_conflict use_column
declare
  v_now timestamptz := date_trunc('milliseconds', clock_timestamp());
  v_event record;
  v_same boolean;
begin
  if p_resources[1] is not null then
    -- A statement of its own, so that the match below sees a save that this waited for.
    perform pg_advisory_xact_lock_shared(weave.fan_out_lock(p_projects[1]));
  end if;

  for v_event in
    with input as materialized (
      select
        coalesce(i.id, weave.time_ordered_id()) as id,
        i.project_id, i.environment_id, i.type, i.data, i.idempotency_key, i.ordering_key, i.resource_id, i.n,
        weave.tag_set(i.tags) as tags, weave.valid_traceparent(i.traceparent) as traceparent,
        array(
          select d
          from weave.subscriptions d
          where (d.tenant_id, d.project_id) = (p_tenant, i.project_id)
            and d.environment_id between coalesce(i.environment_id, '00000000-0000-0000-0000-000000000000')
                                     and coalesce(i.environment_id, 'ffffffff-ffff-ffff-ffff-ffffffffffff')
            and d.active
            and case
              when p_only_subscription is not null then d.id = p_only_subscription
              when weave.matches(d.event_types, d.wildcard_patterns, i.type, i.resource_id is not null)
                then d.filter is null or (select weave.filterable(i.data, i.tags)) @@ d.filter
            end
        ) as matches
      from unnest(
        p_ids, p_projects, p_environments, p_types, p_data, p_idempotency_keys, p_ordering_keys, p_resources,
        p_tags, p_traceparents
      ) with ordinality
        as i (id, project_id, environment_id, type, data, idempotency_key, ordering_key, resource_id, tags, traceparent, n)
    ), stored as (
      insert into weave.events (
        tenant_id, id, project_id, environment_id, resource_id, emitted_at, type, idempotency_key, ordering_key, data,
        tags, traceparent, unmatched
      )
      select
        p_tenant, i.id, i.project_id, i.environment_id, i.resource_id,
        -- An application event is looked up in time by its id, so the two must agree.
        case when i.resource_id is null then weave.id_time(i.id) else v_now end,
        i.type, i.idempotency_key, i.ordering_key, i.data, i.tags, i.traceparent,
        case when i.resource_id is null and cardinality(i.matches) = 0 then (
          select * from weave.why_unmatched(p_tenant, i.environment_id, i.type)
        ) end
      from input i
      on conflict (tenant_id, environment_id, idempotency_key) where idempotency_key is not null do nothing
      returning id
    ), intents as (
      insert into weave.deliveries
        (tenant_id, environment_id, id, subscription_id, revision_id, event_id, event_type, ordering_key, sequence)
      select
        p_tenant, d.environment_id, weave.time_ordered_id(), d.id, d.revision_id, i.id, i.type,
        case when d.ordered then i.ordering_key end,
        case when d.ordered and i.ordering_key is not null then nextval('weave.ordering_sequence') end
      from input i
      cross join lateral unnest(i.matches) d
      where i.idempotency_key is null or i.id in (select id from stored)
      returning *
    ), queued as (
      insert into weave.queue
        (tenant_id, environment_id, subscription_id, delivery_id, revision_id, event_id, ordering_key, sequence)
      select tenant_id, environment_id, subscription_id, id, revision_id, event_id, ordering_key, sequence
      from intents
    )
    select
      i.id, i.n,
      i.idempotency_key is null or i.id in (select id from stored) as is_new,
      array(select concat_ws('/', p_tenant, d.environment_id, d.id) from unnest(i.matches) d) as hint
    from input i
  loop
    if v_event.is_new then
      id := v_event.id;
      deliveries := cardinality(v_event.hint);
      hint := v_event.hint;
    else
      -- Release 0.1.0 stored data with the white space around it. An old snapshot can see a removed event
      -- beside the one that has its key now.
      select
        e.id,
        (e.type, weave.trim_json(e.data), e.ordering_key, e.tags) is not distinct from
          (p_types[v_event.n], p_data[v_event.n], p_ordering_keys[v_event.n], weave.tag_set(p_tags[v_event.n])),
        (select count(distinct d.subscription_id) from weave.deliveries d where (d.tenant_id, d.event_id) = (e.tenant_id, e.id))
      into id, v_same, deliveries
      from weave.events e
      where (e.tenant_id, e.environment_id, e.idempotency_key)
          = (p_tenant, p_environments[v_event.n], p_idempotency_keys[v_event.n])
      order by e.emitted_at desc
      limit 1;
      if not found then
        -- Retention or erasure has just removed the event that held the key.
        select * into id, deliveries, hint from weave.append_events(
          p_tenant, array[p_projects[v_event.n]], array[p_environments[v_event.n]], array[p_types[v_event.n]],
          array[p_data[v_event.n]], array[p_idempotency_keys[v_event.n]], array[p_ordering_keys[v_event.n]],
          p_tags => array[p_tags[v_event.n]], p_traceparents => array[p_traceparents[v_event.n]]
        );
        return next;
        continue;
      elsif not v_same then
        raise exception 'WV-IDEMPOTENCY-CONFLICT: this idempotency key already names event %, which has other content', id
          using errcode = 'WV409',
                detail = format('Event %s of the call.', v_event.n),
                hint = 'Repeat the same type, data, ordering key and tags, or use a new idempotency key.';
      end if;
      hint := '{}';
    end if;
    return next;
  end loop;
end $$;
