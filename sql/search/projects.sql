-- A page of the projects whose names start with the text, in order of name. Null p_among means the whole tenant.
-- It runs as the owner for the reason that search.sql gives.
create or replace function weave.search_projects(p_tenant uuid, p_among uuid[], p_text text, p_after uuid, p_limit integer)
returns setof weave.projects
language plpgsql stable security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set plan_cache_mode = force_custom_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off
as $$
declare
  v_key text := weave.name_key(p_text);
  v_after_key text := coalesce((select weave.name_key(name) from weave.projects where (tenant_id, id) = (p_tenant, p_after)), '');
begin
  return query
  select * from weave.projects
  where tenant_id = p_tenant and deleted_at is null and (p_among is null or id = any (p_among))
    and weave.name_key(name) collate "C" ^@ v_key
    and weave.name_key(name) collate "C" >= v_after_key
    -- Names may differ only in case.
    and (weave.name_key(name) <> v_after_key or id > p_after)
  order by weave.name_key(name) collate "C", id
  limit p_limit;
end $$;
