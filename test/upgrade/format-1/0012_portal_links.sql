-- Portal links: short-lived tokens with which a customer manages their own subscriptions.

create table weave.portal_links (
  tenant_id uuid not null,
  id uuid not null default weave.time_ordered_id(),
  project_id uuid not null,
  environment_id uuid not null,
  -- The token that made it. The link works only while that token does, and within its authority.
  token_id uuid not null,
  sha256 bytea not null unique,
  event_types text[] not null,
  created_at timestamptz not null default now(),
  expires_at timestamptz not null,
  revoked_at timestamptz,
  primary key (tenant_id, environment_id, id),
  foreign key (tenant_id, project_id, environment_id) references weave.environments
);

create index portal_links_by_expiry on weave.portal_links (tenant_id, expires_at);

-- A link in force, its maker as weave.authenticate sees them on the request's path, and the destinations
-- in its environment whose current revision is the customer's. Null for any other token.
create function weave.authenticate_portal_link(p_sha256 bytea, p_tenant text, p_project text, p_environment text)
returns json
language sql stable security definer set search_path = '' as $$
  select json_build_object(
    'link', json_build_object('id', l.id, 'event_types', l.event_types, 'expires_at', l.expires_at),
    'environmentId', l.environment_id,
    'maker', maker,
    'destinations', array(
      select json_build_object('id', d.id, 'eventTypes', array_agg(distinct event_type))
      from weave.destinations d
      join weave.subscriptions s on (s.tenant_id, s.environment_id, s.destination_id) = (d.tenant_id, d.environment_id, d.id)
      cross join unnest(s.event_types) as event_type
      where (d.tenant_id, d.environment_id) = (l.tenant_id, l.environment_id)
      group by d.id
      having bool_or(s.portal and s.id = d.subscription_id)
    )
  )
  from weave.portal_links l
  join weave.tokens k
    on k.tenant_id in (l.tenant_id, '00000000-0000-0000-0000-000000000000') and k.id = l.token_id
  cross join weave.authenticate(
    array[encode(k.sha256, 'hex')], array[p_tenant], array[p_project], array[p_environment]
  ) as maker
  where l.sha256 = p_sha256 and l.revoked_at is null and l.expires_at > now() and maker is not null
$$;
