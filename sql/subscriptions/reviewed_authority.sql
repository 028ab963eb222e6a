-- What sending on a reviewed connection depends on. These are not inlined, because a statement prepares every
-- part of its plan, and most claims hold only subscriptions by URL.

create or replace function weave.binding_state(r weave.revisions) returns text
language plpgsql stable as $$
begin
  return (
    select case
      when b.revoked_at is null and b.source_fingerprint = weave.source_fingerprint(r) and (
        select e.deleted_at is null from weave.environments e where e.id = r.environment_id
      ) then 'intact'
      else 'revoked'
    end
    from weave.source_bindings b
    where (b.tenant_id, b.environment_id, b.id) = (r.tenant_id, r.environment_id, r.binding_id)
  );
end $$;

-- The revision's connection, and the grants that its owner holds there.
create or replace function weave.owner_of(r weave.revisions, p_connection_name text) returns json
language plpgsql stable as $$
begin
  return json_build_object(
    'connectionId', r.connection_id,
    'connectionName', p_connection_name,
    'grants', array(
      select json_build_object(
        'role', g.role, 'tenantId', g.tenant_id, 'projectId', g.project_id,
        'environmentId', g.environment_id, 'resources', g.resources
      )
      from weave.grants g
      where (g.tenant_id, g.principal_id) = (r.tenant_id, r.principal_id)
        and g.revoked_at is null
        and coalesce(g.project_id, r.project_id) = r.project_id
        and coalesce(g.environment_id, r.environment_id) = r.environment_id
        and (select p.deactivated_at is null from weave.principals p where p.id = r.principal_id)
    )
  );
end $$;

-- `tenant/project/environment`, the name to which a secret's handle is granted.
create or replace function weave.scope_path(p_tenant uuid, p_project uuid, p_environment uuid) returns text
language plpgsql stable as $$
begin
  return concat_ws(
    '/',
    (select t.name from weave.tenants t where t.id = p_tenant),
    (select p.name from weave.projects p where (p.tenant_id, p.id) = (p_tenant, p_project)),
    (select e.name from weave.environments e where e.id = p_environment)
  );
end $$;
