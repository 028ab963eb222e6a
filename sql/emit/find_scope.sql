create or replace function weave.new_scope_name(p_name text) returns weave.scope_name
language plpgsql immutable as $$
begin
  return p_name::weave.scope_name;
exception when check_violation then
  raise exception 'WV-VALIDATION: a name in scope has 1 to 200 characters, no control character, and is not . or ..'
    using errcode = 'WV422';
end $$;

-- Finds `tenant/project/environment` or an environment id, for weave.emit.
create or replace function weave.find_scope(p_scope text, p_create boolean) returns weave.environments
language plpgsql as $$
declare
  v_names text[] := string_to_array(p_scope, '/');
  v_tenant uuid;
  v_project weave.projects;
  v_found weave.environments;
begin
  if cardinality(v_names) = 3 then
    select id into v_tenant from weave.tenants where name = v_names[1];
    if not found then
      raise exception 'WV-NOT-FOUND: there is no tenant named "%"', v_names[1]
        using errcode = 'WV404', hint = 'Check the name, or create the tenant with weave bootstrap --scope.';
    end if;

    select * into v_project from weave.projects where tenant_id = v_tenant and name = v_names[2];
    if not found and p_create then
      insert into weave.projects (tenant_id, name) values (v_tenant, weave.new_scope_name(v_names[2]))
      on conflict do nothing;
      select * into v_project from weave.projects where tenant_id = v_tenant and name = v_names[2];
    end if;

    select * into v_found from weave.environments
    where tenant_id = v_tenant and project_id = v_project.id and name = v_names[3];
    if not found and p_create and v_project.deleted_at is null then
      insert into weave.environments (tenant_id, project_id, name)
      values (v_tenant, v_project.id, weave.new_scope_name(v_names[3]))
      on conflict do nothing;
      select * into v_found from weave.environments
      where tenant_id = v_tenant and project_id = v_project.id and name = v_names[3];
    end if;
  elsif weave.as_id(p_scope) is not null then
    select * into v_found from weave.environments where id = p_scope::uuid;
  else
    raise exception 'WV-VALIDATION: scope must be tenant/project/environment or an environment id'
      using errcode = 'WV422';
  end if;

  if coalesce(v_found.deleted_at, v_project.deleted_at) is not null then
    raise exception 'WV-NOT-FOUND: scope "%" was deleted', p_scope
      using errcode = 'WV404', hint = 'Stop emitting to it.';
  elsif v_found.id is null then
    raise exception 'WV-NOT-FOUND: there is no scope "%"', p_scope
      using errcode = 'WV404', hint = 'Check the names, or pass create_scope => true to make the project and environment.';
  end if;
  return v_found;
end $$;
