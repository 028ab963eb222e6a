-- A link's maker, as weave.authenticate sees them on a path. Null once their token has ended.
create or replace function weave.portal_link_maker(p_link weave.portal_links, p_tenant text, p_project text, p_environment text)
returns json
language sql stable as $$
  select maker
  from weave.tokens k
  cross join weave.authenticate(
    array[encode(k.sha256, 'hex')], array[p_tenant], array[p_project], array[p_environment]
  ) as maker
  where k.tenant_id in (p_link.tenant_id, '00000000-0000-0000-0000-000000000000') and k.id = p_link.token_id
$$;

-- A link in force, its maker on the request's path, and the subscriptions in its environment whose current
-- revision is the customer's. Null for any other token.
create or replace function weave.authenticate_portal_link(p_sha256 bytea, p_tenant text, p_project text, p_environment text)
returns json
language sql stable security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
  select json_build_object(
    'link', json_build_object(
      'id', l.id, 'event_types', l.event_types, 'expires_at', l.expires_at,
      'read_only', l.read_only, 'return_url', l.return_url, 'actor', l.actor
    ),
    'environmentId', l.environment_id,
    'maker', maker,
    'subscriptionIds', array(
      select s.id
      from weave.subscriptions s
      join weave.revisions r on (r.tenant_id, r.environment_id, r.id) = (s.tenant_id, s.environment_id, s.revision_id)
      where (s.tenant_id, s.environment_id) = (l.tenant_id, l.environment_id) and r.portal
    )
  )
  from weave.portal_links l
  cross join weave.portal_link_maker(l, p_tenant, p_project, p_environment) as maker
  where l.sha256 = p_sha256 and l.revoked_at is null and l.expires_at > now() and maker is not null
$$;

-- The makers of some of an environment's links. A maker's token may be the platform's, which a tenant cannot read.
create or replace function weave.portal_link_makers(p_tenant uuid, p_environment uuid, p_links uuid[])
returns table (id uuid, maker json)
language sql stable security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
  select l.id, weave.portal_link_maker(l, l.tenant_id::text, l.project_id::text, l.environment_id::text)
  from weave.portal_links l
  where (l.tenant_id, l.environment_id) = (p_tenant, p_environment) and l.id = any (p_links)
$$;

-- For the portal's page and a browser's preflight, neither of which carries a token. The tenant is an id or a name.
create or replace function weave.public_portal_settings(p_tenant text) returns setof weave.portal_settings
language sql stable security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
  select * from weave.portal_settings
  where tenant_id = coalesce(
    (select id from weave.tenants where id = weave.as_id(p_tenant)),
    (select id from weave.tenants where name = p_tenant)
  )
$$;
