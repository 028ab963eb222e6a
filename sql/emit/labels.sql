-- A JSON array of tags as an event keeps them: sorted, each once, and null when there are none.
create or replace function weave.tag_set(p_tags jsonb) returns text[]
language plpgsql immutable strict as $$
begin
  return (select array_agg(distinct tag collate "C" order by tag collate "C") from jsonb_array_elements_text(p_tags) as tag);
end $$;

-- What a person types to look for a tag: `1042` for `order:1042`, in any letter case.
create or replace function weave.tag_value(p_tag text) returns text
language sql immutable
return lower(btrim(split_part(p_tag, ':', -1), ' #') collate "C");

-- Keeps weave.event_tags in step with the events, however they are stored or removed.
create or replace function weave.index_tags() returns trigger
language plpgsql set enable_seqscan = off as $$
declare
  v_tag text;
begin
  if tg_op = 'INSERT' then
    insert into weave.event_tags (tenant_id, environment_id, event_id, value, tag)
    select new.tenant_id, new.environment_id, new.id, weave.tag_value(tag), tag from unnest(new.tags) as tag;
  else
    foreach v_tag in array old.tags loop
      delete from weave.event_tags
      where (tenant_id, environment_id, value, tag, event_id)
          = (old.tenant_id, old.environment_id, weave.tag_value(v_tag), v_tag, old.id);
    end loop;
  end if;
  return null;
end $$;

create trigger index_tags after insert on weave.events
  for each row when (new.tags is not null) execute function weave.index_tags();

create trigger unindex_tags after delete on weave.events
  for each row when (old.tags is not null) execute function weave.index_tags();

-- A W3C traceparent in the form of version 00, or null if it is not valid. A later version may add fields.
create or replace function weave.valid_traceparent(p_given text) returns text
language plpgsql immutable strict as $$
declare
  v_given text collate "C" := btrim(p_given, E' \t');
begin
  return case
    when v_given ~ '^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}(?:$|-)'
      and v_given not like 'ff%'
      and (length(v_given) = 55 or v_given not like '00%')
      and substr(v_given, 4, 32) <> repeat('0', 32)
      and substr(v_given, 37, 16) <> repeat('0', 16)
    then '00' || substr(v_given, 3, 53)
  end;
end $$;
