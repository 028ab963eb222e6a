create or replace function weave.new_scope_name(p_name text) returns weave.scope_name
language plpgsql immutable as $$
begin
  return p_name::weave.scope_name;
exception when check_violation then
  raise exception 'WV-VALIDATION: a name in scope has 1 to 200 characters, no control character, and is not . or ..'
    using errcode = 'WV422';
end $$;

-- Finds `tenant/project/environment` or an environment id, for weave.emit. With p_create it makes what is
-- missing, and returns null for what was deleted.
create or replace function weave.find_scope(p_scope text, p_create boolean) returns weave.environments
language plpgsql as $$
declare
  v_names text[] := string_to_array(p_scope, '/');
  v_tenant uuid;
  v_project weave.projects;
  v_found weave.environments;
  v_deleted boolean;
begin
  if cardinality(v_names) = 3 then
    -- Each pass makes one missing part, or loses the race for it, and then looks again.
    loop
      select id into v_tenant from weave.tenants where name = v_names[1];
      if not found then
        raise exception 'WV-NOT-FOUND: there is no tenant named "%"', v_names[1]
          using errcode = 'WV404', hint = 'Check the name, or create the tenant with weave bootstrap --scope.';
      end if;
      select * into v_project from weave.project_named(v_tenant, v_names[2]);
      select * into v_found from weave.environment_named(v_tenant, v_project.id, v_names[3]);
      v_deleted := coalesce(v_project.deleted_at, v_found.deleted_at) is not null;
      exit when v_found.id is not null or v_deleted or p_create is not true;

      if v_project.id is null then
        insert into weave.projects (tenant_id, name)
        values (v_tenant, weave.new_scope_name(v_names[2]))
        on conflict do nothing;
      else
        insert into weave.environments (tenant_id, project_id, name)
        values (v_tenant, v_project.id, weave.new_scope_name(v_names[3]))
        on conflict do nothing;
      end if;
    end loop;
  elsif weave.as_id(p_scope) is not null then
    select * into v_found from weave.environments where id = p_scope::uuid;
    v_deleted := v_found.deleted_at is not null;
  else
    raise exception 'WV-VALIDATION: scope must be tenant/project/environment or an environment id, and is %',
      coalesce(to_json(left(p_scope, 200))::text, 'null')
      using errcode = 'WV422', hint = 'A name cannot hold a slash, and text that is joined with a null is null.';
  end if;

  if v_deleted and p_create then
    return null;
  elsif v_deleted then
    raise exception 'WV-NOT-FOUND: scope "%" was deleted', p_scope
      using errcode = 'WV404', hint = 'Pass create_scope => true to skip deleted scopes, or create it again.';
  elsif v_found.id is null then
    raise exception 'WV-NOT-FOUND: there is no scope "%"', p_scope
      using errcode = 'WV404', hint = 'Check the names, or pass create_scope => true to make the project and environment.';
  end if;
  return v_found;
end $$;
