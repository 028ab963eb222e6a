-- These run as the owner, because under row-level security PostgreSQL uses no index on an expression.
-- Each searches one grant's part of a tenant, where a null project or environment means all of them.

-- The environments of the projects whose names start with the text, and those that it is the id of.
create or replace function weave.search_customers(
  p_tenant uuid, p_project uuid, p_environment uuid, p_text text, p_limit integer
) returns table (environment_id uuid, sort_key text)
language plpgsql stable security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set plan_cache_mode = force_custom_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off
as $$
declare
  v_id uuid := weave.as_id(p_text);
  v_key text := weave.name_key(p_text);
begin
  return query
  select e.id, concat(weave.name_key(p.name), ' ', e.name)
  from (
    (
      select id, name from weave.projects
      where tenant_id = p_tenant and deleted_at is null and (p_project is null or id = p_project)
        and weave.name_key(name) collate "C" ^@ v_key
      order by weave.name_key(name) collate "C"
      limit p_limit
    )
    union
    select id, name from weave.projects
    where tenant_id = p_tenant and (p_project is null or id = p_project)
      and id = coalesce((select project_id from weave.environments where id = v_id), v_id)
  ) p
  cross join lateral (
    select id, name from weave.environments
    where (tenant_id, project_id) = (p_tenant, p.id) and deleted_at is null and (p_environment is null or id = p_environment)
    order by name
    limit p_limit
  ) e;
end $$;

-- The subscriptions whose present URL starts with the text, whatever its scheme. Empty resources mean all.
create or replace function weave.search_urls(
  p_tenant uuid, p_project uuid, p_environment uuid, p_resources text[], p_text text, p_limit integer
) returns table (environment_id uuid, id uuid, name text, url text)
language plpgsql stable security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set plan_cache_mode = force_custom_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off
as $$
#variable_conflict use_column
declare
  v_key text := rtrim(weave.url_key(p_text), '/');
begin
  return query
  select r.environment_id, r.id, r.name, case when is_secret then weave.mask_path(r.url) else r.url end
  from (
    (
      select project_id, environment_id, subscription_id, connection_id, id, name, path, url
      from weave.revisions
      where tenant_id = p_tenant and url is not null and weave.url_key(url) collate "C" ^@ v_key
      order by weave.url_key(url) collate "C"
    )
    union all
    select r.project_id, r.environment_id, r.subscription_id, r.connection_id, r.id, r.name, r.path, rtrim(c.base_url, '/') || r.path
    from weave.connections c
    cross join lateral (
      select * from weave.revisions r where (r.environment_id, r.connection_id) = (c.environment_id, c.id) offset 0
    ) r
    where c.tenant_id = p_tenant and weave.url_key(c.base_url) collate "C" ^@ split_part(v_key, '/', 1)
      and weave.url_key(rtrim(c.base_url, '/') || r.path) collate "C" ^@ v_key
  ) r
  cross join lateral weave.is_secret_path(r.environment_id, r.subscription_id, r.path) is_secret
  where v_key <> ''
    -- Matching the start of a secret path would give it away a letter at a time.
    and (not is_secret or v_key !~ '[/?]' or v_key = rtrim(weave.url_key(r.url), '/'))
    and (p_project is null or r.project_id = p_project)
    and (p_environment is null or r.environment_id = p_environment)
    and (p_resources = '{}' or p_resources && array[r.name, r.subscription_id::text, r.id::text, r.connection_id::text])
    and (
      select s.revision_id = r.id and s.deleted_at is null from weave.subscriptions s
      where (s.tenant_id, s.environment_id, s.id) = (p_tenant, r.environment_id, r.subscription_id)
    )
  limit p_limit;
end $$;
