-- The subscriptions that get an application event, or why none does. Being stable, it reads both in one snapshot.
create or replace function weave.match_event(
  p_scope weave.environments, p_type text, p_data text, p_tags jsonb, out matches weave.subscriptions[], out unmatched text
)
language plpgsql stable as $$
begin
  matches := array(
    select s from weave.subscriptions s
    where (s.tenant_id, s.project_id, s.environment_id) = (p_scope.tenant_id, p_scope.project_id, p_scope.id)
      and s.active
      and case when weave.matches(s.event_types, s.wildcard_patterns, p_type, false)
        then s.filter is null or (select weave.filterable(p_data, p_tags)) @@ s.filter
      end
  );
  if cardinality(matches) = 0 then
    select * into unmatched from weave.why_unmatched(p_scope.tenant_id, p_scope.id, p_type);
  end if;
end $$;

-- weave.append_events for one application event, in plain statements. Starting the set-based statement would
-- be most of that event's cost.
create or replace function weave.append_event(
  p_scope weave.environments,
  p_type text,
  p_data text,
  p_idempotency_key text,
  p_ordering_key text,
  p_tags jsonb,
  p_traceparent text,
  out id uuid,
  out hint text[]
)
language plpgsql as $$
#variable_conflict use_column
declare
  v_event uuid := weave.time_ordered_id();
  v_found record := weave.match_event(p_scope, p_type, p_data, p_tags);
  v_matches weave.subscriptions[] := v_found.matches;
  v_match weave.subscriptions;
  v_delivery uuid;
begin
  insert into weave.events (
    tenant_id, id, project_id, environment_id, emitted_at, type, idempotency_key, ordering_key, data,
    tags, traceparent, unmatched
  )
  values (
    p_scope.tenant_id, v_event, p_scope.project_id, p_scope.id, weave.id_time(v_event), p_type, p_idempotency_key,
    p_ordering_key, p_data, weave.tag_set(p_tags), weave.valid_traceparent(p_traceparent), v_found.unmatched
  )
  on conflict (tenant_id, environment_id, idempotency_key) where idempotency_key is not null do nothing;
  if not found then
    -- The key is taken, and weave.append_events has the rules for a repeat.
    select a.id, a.hint into id, hint
    from weave.append_events(
      p_scope.tenant_id, array[p_scope.project_id], array[p_scope.id], array[p_type], array[p_data],
      array[p_idempotency_key], array[p_ordering_key],
      p_tags => array[p_tags], p_traceparents => array[p_traceparent]
    ) a;
    return;
  end if;

  id := v_event;
  if cardinality(v_matches) = 1 and not v_matches[1].ordered then
    -- The usual case. With more subscriptions, one statement for all of them is cheaper.
    v_match := v_matches[1];
    v_delivery := weave.time_ordered_id();
    insert into weave.deliveries (tenant_id, environment_id, id, subscription_id, revision_id, event_id, event_type)
    values (p_scope.tenant_id, p_scope.id, v_delivery, v_match.id, v_match.revision_id, v_event, p_type);
    insert into weave.queue (tenant_id, environment_id, subscription_id, delivery_id, revision_id, event_id)
    values (p_scope.tenant_id, p_scope.id, v_match.id, v_delivery, v_match.revision_id, v_event);
  elsif cardinality(v_matches) > 0 then
    with intents as (
      insert into weave.deliveries
        (tenant_id, environment_id, id, subscription_id, revision_id, event_id, event_type, ordering_key, sequence)
      select
        s.tenant_id, s.environment_id, weave.time_ordered_id(), s.id, s.revision_id, v_event, p_type,
        case when s.ordered then p_ordering_key end,
        case when s.ordered and p_ordering_key is not null then nextval('weave.ordering_sequence') end
      from unnest(v_matches) s
      returning *
    )
    insert into weave.queue
      (tenant_id, environment_id, subscription_id, delivery_id, revision_id, event_id, ordering_key, sequence)
    select tenant_id, environment_id, subscription_id, id, revision_id, event_id, ordering_key, sequence
    from intents;
  end if;
  foreach v_match in array v_matches loop
    hint := hint || concat_ws('/', p_scope.tenant_id, p_scope.id, v_match.id);
  end loop;
end $$;
