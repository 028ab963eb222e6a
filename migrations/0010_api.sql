-- What the API reads that is more than one table.

-- A project and an environment of one tenant, each by id or, failing that, by name. Null where not found.
create function weave.resolve_scope(p_tenant uuid, p_project text, p_environment text)
returns table (project_id uuid, project_name text, environment_id uuid, environment_name text)
language sql stable as $$
  select p.id, p.name::text, e.id, e.name::text
  from (select) one_row
  left join lateral (
    select id, name, deleted_at from weave.projects where (tenant_id, id) = (p_tenant, weave.as_id(p_project))
    union all
    select id, name, deleted_at from weave.projects where tenant_id = p_tenant and name = p_project
    limit 1
  ) p on p.deleted_at is null
  left join lateral (
    select id, name, deleted_at from weave.environments
    where (tenant_id, project_id, id) = (p_tenant, p.id, weave.as_id(p_environment))
    union all
    select id, name, deleted_at from weave.environments
    where (tenant_id, project_id) = (p_tenant, p.id) and name = p_environment
    limit 1
  ) e on e.deleted_at is null
$$;

-- For each request, in order: who its token is, what its path names, and the grants that could apply there.
-- Null for a token that is unknown, expired or revoked. It runs before any tenant is known.
create function weave.authenticate(p_sha256 text[], p_tenants text[], p_projects text[], p_environments text[])
returns setof json
language plpgsql stable security definer
set search_path = '' set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off
as $$
begin
  return query
  select (
    select json_build_object(
      'tokenId', k.id,
      'principalId', who.id,
      'principalName', who.name,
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

create function weave.tenants_granting(p_principal uuid) returns setof uuid
language sql stable security definer set search_path = '' as $$
  select distinct tenant_id from weave.grants where principal_id = p_principal and revoked_at is null
$$;

-- A delivery with its status. Each lateral has a limit so that it stays a probe by key.
create view weave.delivery_states with (security_invoker) as
select
  d.tenant_id,
  d.id,
  case
    when q.leased_at is not null then 'leased'
    when q.attempts > 0 then 'retry'
    when q.attempts = 0 then 'pending'
    when i.code is not null then 'incident'
    when a.outcome = 'ACK' then 'delivered'
  end as status,
  coalesce(i.code, a.outcome) as code,
  coalesce(a.generation, 0) as attempts,
  coalesce(q.granted_attempts, i.granted_attempts, a.granted_attempts) as granted_attempts,
  s.retry,
  d.event_id,
  d.event_type,
  d.subscription_id,
  s.name as subscription_name,
  s.project_id,
  d.environment_id,
  d.ordering_key,
  case when q.blocked then (
    select delivery_id from (
      (select h.delivery_id, h.sequence from weave.queue h
       where (h.tenant_id, h.destination_id, h.ordering_key) = (d.tenant_id, d.destination_id, d.ordering_key)
       order by h.sequence limit 1)
      union all
      (select h.delivery_id, h.sequence from weave.incidents h
       where (h.tenant_id, h.destination_id, h.ordering_key) = (d.tenant_id, d.destination_id, d.ordering_key)
         and h.closed_at is null
       order by h.sequence limit 1)
    ) heads
    order by sequence
    limit 1
  ) end as blocked_by,
  weave.id_time(d.id) as created_at,
  case when q.leased_at is null and not q.blocked then
    coalesce(q.due, case when q.attempts = 0 then weave.id_time(d.id) else now() end)
  end as next_attempt_at,
  i.closed_at
from weave.deliveries d
cross join lateral (
  select * from weave.subscriptions s where (s.tenant_id, s.id) = (d.tenant_id, d.subscription_id) limit 1
) s
left join lateral (
  select * from weave.queue q
  where (q.tenant_id, q.environment_id, q.delivery_id) = (d.tenant_id, d.environment_id, d.id)
  limit 1
) q on true
left join lateral (
  select * from weave.incidents i
  where (i.tenant_id, i.environment_id, i.delivery_id) = (d.tenant_id, d.environment_id, d.id)
  limit 1
) i on true
left join lateral (
  select * from weave.attempts a
  where (a.tenant_id, a.environment_id, a.delivery_id) = (d.tenant_id, d.environment_id, d.id)
  order by a.generation desc
  limit 1
) a on true;
