-- A subscription's filter is a jsonpath over the event's data and tags. Neither parsing the data nor evaluating
-- the path may ever raise an error, since that would abort the application's transaction.

-- jsonb has no NUL and no lone surrogate. Each becomes a character that no filter may hold.
create or replace function weave.without_odd_escapes(p_json text) returns text
language plpgsql immutable as $$
declare
  -- After this, every backslash begins an escape and every quote bounds a string.
  v_json text := replace(replace(p_json, '\\', '\u005c'), '\"', '\u0022');
begin
  -- Valid JSON has no raw control character, so one can stand in for the \u of a whole pair meanwhile.
  v_json := regexp_replace(v_json, '\\u([dD][89abAB]..)\\u([dD][c-fC-F]..)', E'\x01\\1\x01\\2', 'g');
  v_json := regexp_replace(v_json, '\\u[dD][89a-fA-F]..', '\\uffff', 'g');
  return replace(replace(v_json, '\u0000', '\u0001'), E'\x01', '\u');
end $$;

-- numeric has limits too. A number beyond them becomes one that is still beyond anything in a filter.
create or replace function weave.without_vast_numbers(p_json text) returns text
language sql immutable as $$
  select string_agg(
    case when n % 2 = 0 then part else regexp_replace(
      regexp_replace(part, '([eE][+-]?)0*[1-9][0-9]{4,}', '\1' || '9999', 'g'), '([0-9]{200}[0-9]{200})[0-9]+', '\1', 'g'
    ) end,
    '"' order by n
  )
  from string_to_table(p_json, '"') with ordinality as parts (part, n)
$$;

-- Callers put this in a subquery of its own, so that it runs once for an event, and only if a filter asks.
create or replace function weave.filterable(p_data text, p_tags jsonb) returns jsonb
language plpgsql stable as $$
begin
  for v_try in 1..3 loop
    begin
      return jsonb_build_object('data', p_data::jsonb, 'tags', coalesce(p_tags, '[]'));
    exception when data_exception then
      p_data := case v_try when 1 then weave.without_odd_escapes(p_data) else weave.without_vast_numbers(p_data) end;
    end;
  end loop;
  return jsonb_build_object('tags', coalesce(p_tags, '[]'));
end $$;

-- Tries types and a filter on an environment's latest events, among the last thousand.
create or replace function weave.try_filter(
  p_tenant uuid, p_environment uuid, p_event_types text[], p_filter jsonpath, p_only_revisions uuid[], p_limit integer
) returns table (id uuid, type text, emitted_at timestamptz, matches boolean)
language sql stable security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
  select id, type, emitted_at, coalesce(weave.filterable(data, to_jsonb(tags)) @@ p_filter, false)
  from (
    select *
    from (
      select id, type, emitted_at, data, tags from weave.events
      where (tenant_id, environment_id) = (p_tenant, p_environment) and resource_id is null
      order by id desc
      limit 1000
    ) e
    where weave.matches(p_event_types, (select weave.wildcard_patterns(p_event_types)), type, false)
      and (p_only_revisions is null or exists (
        select from weave.deliveries d
        where (d.tenant_id, d.event_id) = (p_tenant, e.id) and (d.revision_id = any (p_only_revisions)) is true
        offset 0
      ))
    order by id desc
    limit p_limit
  ) latest
$$;
