create or replace function weave.is_before(p_release text, p_other text) returns boolean
language sql immutable
return string_to_array(p_release, '.')::integer[] < string_to_array(p_other, '.')::integer[];

-- What has been applied, for a process of this release. One that is too old for the schema is refused, which
-- stops it. The first release does not say which it is.
create or replace function weave.applied_migrations(p_release text default '0.1.0') returns setof text
language plpgsql stable security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
declare
  v_schema weave.schema_release;
begin
  select * into v_schema from weave.schema_release;
  if weave.is_before(p_release, v_schema.oldest_release_served) then
    raise exception 'This is Weave Outbox %, but the database was upgraded to % and needs % or later. Run the newer release.',
      p_release, v_schema.release, v_schema.oldest_release_served
      using errcode = 'WV426';
  end if;
  return query select name from weave.migrations;
  if weave.is_before(p_release, v_schema.release) then
    return next 'a later release';
  end if;
end $$;
