-- For each request, in order: who its token is, what its path names, and the grants that could apply there.
-- Null for a token that is unknown, expired or revoked. It runs before any tenant is known.
create or replace function weave.authenticate(p_sha256 text[], p_tenants text[], p_projects text[], p_environments text[])
returns setof json
language plpgsql stable security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off
as $$
begin
  return query
  select (
    select json_build_object(
      'tokenId', k.id,
      'principalId', who.id,
      'principalName', who.name,
      'isPerson', who.kind = 'person',
      'scope', json_build_object('tenantId', t.id, 'projectId', s.project_id, 'environmentId', s.environment_id),
      'scopeName', concat_ws('/', t.name, s.project_name, s.environment_name),
      'grants', array(
        select json_build_object(
          'role', g.role, 'tenantId', nullif(g.tenant_id, '00000000-0000-0000-0000-000000000000'),
          'projectId', g.project_id, 'environmentId', g.environment_id, 'resources', g.resources
        )
        from weave.grants g
        where g.tenant_id in (who.tenant_id, t.id) and g.principal_id = who.id and g.revoked_at is null
      )
    )
    from weave.tokens k
    join weave.principals who on who.id = k.principal_id
    left join lateral (
      select id, name from weave.tenants where id = weave.as_id(r.tenant)
      union all
      select id, name from weave.tenants where name = r.tenant
      limit 1
    ) t on true
    cross join lateral weave.resolve_scope(t.id, r.project, r.environment) s
    where k.sha256 = decode(r.sha256, 'hex')
      and k.revoked_at is null
      and coalesce(k.expires_at > now(), true)
      and who.deactivated_at is null
  )
  from unnest(p_sha256, p_tenants, p_projects, p_environments) as r (sha256, tenant, project, environment);
end $$;

create or replace function weave.tenants_granting(p_principal uuid) returns setof uuid
language sql stable security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
  select distinct tenant_id from weave.grants where principal_id = p_principal and revoked_at is null
$$;
