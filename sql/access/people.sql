-- The active groups that a person is in, whether a tenant or the platform keeps them.
create or replace function weave.groups_of(p_person uuid) returns setof weave.principals
language sql stable as $$
  select * from weave.principals
  where kind = 'group'
    and deactivated_at is null
    and name = any ((select groups from weave.principals where id = p_person)::text[])
$$;

-- A session's age since the provider last named its person's groups, and those groups' grants on the platform
-- and in one tenant. Apart from weave.authenticate, so that other tokens pay nothing for it.
create or replace function weave.session_access(p_token uuid, p_tenant uuid) returns json
language sql stable security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
  select json_build_object(
    'uncheckedSeconds', extract(epoch from now() - s.checked_at),
    'expiresAt', s.expires_at,
    'grants', array(
      select json_build_object(
        'role', g.role, 'tenantId', nullif(g.tenant_id, s.tenant_id), 'projectId', g.project_id,
        'environmentId', g.environment_id, 'resources', g.resources, 'groupId', g.principal_id
      )
      from weave.groups_of(k.principal_id) as team
      join weave.grants g on g.tenant_id in (s.tenant_id, p_tenant) and g.principal_id = team.id
      where g.revoked_at is null
      order by team.id desc
    )
  )
  from weave.sessions s
  join weave.tokens k on (k.tenant_id, k.id) = (s.tenant_id, s.token_id)
  where (s.tenant_id, s.token_id) = ('00000000-0000-0000-0000-000000000000', p_token)
$$;

-- Where a person's console opens: the tenant, project and environment that they asked for if a grant reaches it,
-- or else one that a grant does reach. No row if they hold no grant, and null if none reaches an environment.
create or replace function weave.landing_scope(p_person uuid, p_wanted text[]) returns setof text[]
language sql stable security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
  with wanted as (
    select t.id as tenant_id, s.project_id, s.environment_id
    from weave.tenants t
    cross join lateral weave.resolve_scope(t.id, p_wanted[2], p_wanted[3]) s
    where (t.id = weave.as_id(p_wanted[1]) or t.name = p_wanted[1]) and s.environment_id is not null
  )
  select case when reaches_wanted then p_wanted else reached.names end
  from weave.grants g
  cross join lateral (
    select exists (
      select from wanted w
      where g.tenant_id in (w.tenant_id, '00000000-0000-0000-0000-000000000000')
        and coalesce(g.project_id = w.project_id, true)
        and coalesce(g.environment_id = w.environment_id, true)
    )
  ) as test (reaches_wanted)
  left join lateral (
    select array[t.name, p.name, e.name]::text[] as names
    from weave.tenants t
    join weave.projects p on p.tenant_id = t.id and p.deleted_at is null
    join weave.environments e on (e.tenant_id, e.project_id) = (t.id, p.id) and e.deleted_at is null
    where g.tenant_id in (t.id, '00000000-0000-0000-0000-000000000000')
      and coalesce(g.project_id = p.id, true)
      and coalesce(g.environment_id = e.id, true)
    limit 1
  ) as reached on true
  where g.revoked_at is null
    and g.principal_id in (select p_person union all select id from weave.groups_of(p_person))
  order by reaches_wanted desc, reached.names is null, g.id
  limit 1
$$;
