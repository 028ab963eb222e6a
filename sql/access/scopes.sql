create or replace function weave.furnish_tenant() returns trigger
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
begin
  insert into weave.environment_cursors (tenant_id) values (new.id);
  return null;
end $$;

create trigger furnish after insert on weave.tenants
  for each row execute function weave.furnish_tenant();

create or replace function weave.furnish_environment() returns trigger
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
begin
  insert into weave.subscription_cursors (tenant_id, environment_id) values (new.tenant_id, new.id);
  insert into weave.principals (tenant_id, id, project_id, environment_id, name, kind)
  values (new.tenant_id, new.id, new.project_id, new.id, new.name, 'environment');
  return null;
end $$;

create trigger furnish after insert on weave.environments
  for each row execute function weave.furnish_environment();

-- A deleted name can be used again. These return the live holder of a name or, failing that, the last one.
create or replace function weave.project_named(p_tenant uuid, p_name text) returns setof weave.projects
language sql stable as $$
  select * from weave.projects
  where tenant_id = p_tenant and name = p_name
  order by deleted_at desc nulls first
  limit 1
$$;

create or replace function weave.environment_named(p_tenant uuid, p_project uuid, p_name text)
returns setof weave.environments
language sql stable as $$
  select * from weave.environments
  where (tenant_id, project_id) = (p_tenant, p_project) and name = p_name
  order by deleted_at desc nulls first
  limit 1
$$;

-- A project and an environment of one tenant, each by id or, failing that, by name. Null where not found.
create or replace function weave.resolve_scope(p_tenant uuid, p_project text, p_environment text)
returns table (project_id uuid, project_name text, environment_id uuid, environment_name text)
language sql stable as $$
  select p.id, p.name::text, e.id, e.name::text
  from (select) one_row
  left join lateral (
    select id, name, deleted_at from weave.projects where (tenant_id, id) = (p_tenant, weave.as_id(p_project))
    union all
    select id, name, deleted_at from weave.project_named(p_tenant, p_project)
    limit 1
  ) p on p.deleted_at is null
  left join lateral (
    select id, name, deleted_at from weave.environments
    where (tenant_id, project_id, id) = (p_tenant, p.id, weave.as_id(p_environment))
    union all
    select id, name, deleted_at from weave.environment_named(p_tenant, p.id, p_environment)
    limit 1
  ) e on e.deleted_at is null
$$;
