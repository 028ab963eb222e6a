-- What the API calls for a group of HTTP emits. It never waits long for a lock, which would hold up the whole group.
create or replace function weave.commit_events(
  p_tenant uuid,
  p_projects uuid[],
  p_environments uuid[],
  p_types text[],
  p_data text[],
  p_idempotency_keys text[],
  p_ordering_keys text[],
  p_tags jsonb[],
  p_traceparents text[],
  out events json,
  out unsent_hints text[]
)
language plpgsql
set search_path = pg_catalog, pg_temp set lock_timeout = '50ms' set plan_cache_mode = force_generic_plan
as $$
declare
  v_event record;
  v_events json[];
  v_hints text[] := '{}';
begin
  for v_event in
    select * from weave.append_events(
      p_tenant, p_projects, p_environments, p_types, p_data, p_idempotency_keys, p_ordering_keys,
      p_tags => p_tags, p_traceparents => p_traceparents
    )
  loop
    v_events := array_append(v_events, json_build_object('id', v_event.id, 'deliveries', v_event.deliveries));
    -- More than this many are not sent by name.
    if cardinality(v_hints) <= 64 and not v_hints @> v_event.hint then
      v_hints := v_hints || v_event.hint;
    end if;
  end loop;
  events := array_to_json(v_events);
  unsent_hints := case when weave.try_to_wake(v_hints) then '{}' else v_hints end;
end $$;
