create or replace function weave.nests_deeper_than(p_json text, p_levels integer) returns boolean
language plpgsql immutable as $$
declare
  v_brackets text;
begin
  if octet_length(p_json) - octet_length(replace(replace(p_json, '[', ''), '{', '')) <= p_levels then
    return false;
  end if;
  -- Drop the escapes, then the strings, then all but the brackets.
  v_brackets := replace(replace(p_json, '\\', ''), '\"', '');
  v_brackets := regexp_replace(v_brackets, '"[^"]*"|[^][{}"]+', '', 'g');
  return exists (
    select
    from (
      select sum(case when bracket in ('[', '{') then 1 else -1 end) over (rows unbounded preceding) as depth
      from string_to_table(v_brackets, null) as bracket
    ) running
    where depth > p_levels
  );
end $$;

-- White space around a JSON value is no part of it. btrim indexes every character, so the ends are looked at first.
create or replace function weave.trim_json(p_json text) returns text
language sql stable
return case
  when ascii(p_json) > 32 and get_byte(convert_to(p_json, 'UTF8'), octet_length(p_json) - 1) > 32 then p_json
  else btrim(p_json, E' \t\n\r')
end;

-- What every form of weave.emit does.
create or replace function weave.check_and_emit(
  scope text,
  type text,
  data json,
  idempotency_key text,
  ordering_key text,
  create_scope boolean,
  tags text[],
  traceparent text
) returns uuid
language plpgsql as $$
declare
  v_data text := data::text;
  v_tags jsonb;
  v_fault text;
  v_scope weave.environments;
  v_event record;
  v_woke boolean;
begin
  v_data := weave.trim_json(v_data);
  -- PostgreSQL prepares each expression again in every transaction that reaches it, so the rare ones stand apart.
  if type is null or length(type) > 200 or type !~ '^[][A-Za-z0-9_-]+([./: ][][A-Za-z0-9_-]+)*$' then
    v_fault := 'type must be up to 200 characters, such as invoice.settled: words of letters, digits, _ - [ and ], joined by . / : or a space';
  elsif type like any ('{weave.%, run.transition, definition.published, activation.activated, activation.retired}') then
    v_fault := format('type %s is reserved for Weave''s own events; choose another', type);
  elsif data is null then
    v_fault := 'data is SQL null; pass JSON, such as ''{}'' or ''null''';
  elsif octet_length(v_data) > 512 then
    v_fault := case
      when octet_length(v_data) > 1048576 then 'data is larger than 1 MiB; send a reference to it instead'
      when weave.nests_deeper_than(v_data, 256) then 'data is nested more than 256 levels deep; flatten it'
    end;
  end if;
  if v_fault is null and coalesce(idempotency_key, ordering_key) is not null then
    v_fault := case
      when length(idempotency_key) not between 1 and 255 then 'idempotency_key must have 1 to 255 characters, or be null'
      when length(ordering_key) not between 1 and 255 then 'ordering_key must have 1 to 255 characters, or be null'
    end;
  end if;
  if v_fault is null and tags is not null then
    v_tags := to_jsonb(tags);
    v_fault := case
      when cardinality(tags) > 10 or array_ndims(tags) > 1 then 'tags must be a list of at most 10'
      when exists (select from unnest(tags) as tag where tag is null or length(tag) not between 1 and 255)
        then 'each tag must have 1 to 255 characters'
    end;
  end if;
  if v_fault is not null then
    raise exception 'WV-VALIDATION: %', v_fault using errcode = 'WV422';
  end if;

  v_scope := weave.find_scope(scope, create_scope);
  if v_scope.id is null then
    return null;
  end if;

  v_event := weave.append_event(v_scope, type, v_data, idempotency_key, ordering_key, v_tags, traceparent);

  -- If it cannot, the event is found by the quick polling that follows other work, or at worst by the regular poll.
  v_woke := weave.try_to_wake(v_event.hint);
  return v_event.id;
end $$;
