-- Where events go. Connections and subscriptions are immutable revisions; a destination is the lasting
-- identity behind the revisions that share a name.

create table weave.connections (
  tenant_id uuid not null,
  id uuid not null default weave.time_ordered_id(),
  project_id uuid not null,
  environment_id uuid not null,
  name text not null,
  revision integer not null,
  -- 'url' connections are made for a subscription by URL; their secret is stored, not granted.
  kind text not null check (kind in ('reviewed', 'url')),
  connector_version_id uuid not null,
  base_url text not null,
  auth text not null,
  -- Slot name to secret handle. Never a value.
  secret_ref jsonb not null default '{}',
  allowed_destinations text[] not null,
  principal_id uuid not null references weave.principals (id),
  created_at timestamptz not null default now(),
  primary key (tenant_id, id),
  unique (tenant_id, environment_id, kind, name, revision),
  unique (tenant_id, environment_id, id),
  foreign key (tenant_id, project_id, environment_id) references weave.environments
);

create table weave.destinations (
  tenant_id uuid not null,
  environment_id uuid not null,
  id uuid not null default weave.time_ordered_id(),
  project_id uuid not null,
  name text not null,
  -- The current revision, and what fan-out needs from it. Kept by weave.adopt_revision.
  subscription_id uuid,
  active boolean not null default false,
  event_types text[] not null default '{}',
  wildcard_patterns text[] not null default '{}',
  ordered boolean not null default false,
  created_at timestamptz not null default now(),
  primary key (tenant_id, environment_id, id),
  unique (tenant_id, environment_id, name),
  foreign key (tenant_id, project_id, environment_id) references weave.environments
);

create index destinations_active on weave.destinations (tenant_id, project_id, environment_id) where active;

create table weave.subscriptions (
  tenant_id uuid not null,
  id uuid not null default weave.time_ordered_id(),
  project_id uuid not null,
  environment_id uuid not null,
  destination_id uuid not null,
  name text not null,
  revision integer not null,
  connection_id uuid not null,
  binding_id uuid not null default weave.time_ordered_id(),
  principal_id uuid not null references weave.principals (id),
  -- Null when made by URL.
  signing_slot text,
  -- As typed; null unless made by URL.
  url text,
  -- The whole request target, query included, sent to the origin of the connection's base_url.
  path text not null,
  event_types text[] not null,
  -- Null accepts any 2xx.
  statuses integer[],
  format text not null check (format in ('weave', 'standard', 'plain')),
  envelope boolean not null default true,
  header_prefix text not null default 'webhook',
  retry jsonb not null,
  give_up_seconds float8 generated always as ((retry ->> 'give_up_seconds')::float8) stored,
  timeout_seconds float8,
  rate_limit_per_second float8,
  ordered boolean not null default false,
  -- Whether it is the customer's: saved through a portal link, or imported for the portal.
  portal boolean not null default false,
  created_at timestamptz not null default now(),
  primary key (tenant_id, id),
  -- With tenant_id here, a plan made while the table was small would find a revision by scanning its tenant's.
  unique (environment_id, destination_id, revision),
  foreign key (tenant_id, environment_id, destination_id) references weave.destinations,
  foreign key (tenant_id, environment_id, connection_id) references weave.connections (tenant_id, environment_id, id)
);

create table weave.source_bindings (
  tenant_id uuid not null,
  environment_id uuid not null,
  id uuid not null,
  connection_id uuid not null,
  subscription_id uuid not null,
  principal_id uuid not null,
  source_fingerprint text not null,
  generation integer not null default 1,
  revoked_at timestamptz,
  -- Revoked because a new URL was saved: unfinished deliveries move to the current revision.
  superseded boolean not null default false,
  created_at timestamptz not null default now(),
  primary key (tenant_id, environment_id, id),
  foreign key (tenant_id, subscription_id) references weave.subscriptions,
  constraint superseded_is_revoked check (revoked_at is not null or not superseded)
);

-- The secrets of a destination made by URL, sealed under a master key.
create table weave.stored_secrets (
  tenant_id uuid not null,
  environment_id uuid not null,
  destination_id uuid not null,
  id uuid not null default weave.time_ordered_id(),
  purpose text not null check (purpose in ('signing', 'headers')),
  key_id text not null,
  ciphertext text not null,
  -- The end of a rotation's overlap; null on the current secret.
  retires_at timestamptz,
  created_at timestamptz not null default now(),
  primary key (tenant_id, environment_id, destination_id, id),
  foreign key (tenant_id, environment_id, destination_id) references weave.destinations
);

-- What holds a destination's deliveries back. Dispatchers write here often and emitters never read it,
-- which is why it is not part of weave.destinations.
create table weave.flows (
  tenant_id uuid not null,
  environment_id uuid not null,
  destination_id uuid not null,
  -- Every period spent paused; the last is open-ended while a pause lasts.
  pauses tstzmultirange not null default '{}',
  pause_reason text check (pause_reason in ('operator', 'gone')),
  -- Failures since the last acknowledgment.
  failures integer not null default 0,
  failing_since timestamptz,
  -- Set while the breaker is open.
  probe_at timestamptz,
  last_probe_id uuid,
  rate_limit_per_second float8,
  -- The instant up to which the rate allowance is spent.
  rate_spent_until timestamptz not null default '-infinity',
  -- Stays set, since an earlier revision's ordered deliveries may still be queued.
  ever_ordered boolean not null default false,
  primary key (tenant_id, environment_id, destination_id),
  foreign key (tenant_id, environment_id, destination_id) references weave.destinations,
  constraint pause_has_reason check ((pause_reason is not null) = upper_inf(pauses))
) with (fillfactor = 70);

-- Pauses of all sending, in the same form as a flow's.
create table weave.dispatch_control (
  singleton boolean primary key default true check (singleton),
  pauses tstzmultirange not null default '{}'
);

insert into weave.dispatch_control default values;

create function weave.with_pause(p_pauses tstzmultirange, p_paused boolean) returns tstzmultirange
language sql stable
return case
  when p_paused then p_pauses + tstzmultirange(tstzrange(now(), null))
  else p_pauses - tstzmultirange(tstzrange(now(), null))
end;

create function weave.source_fingerprint(s weave.subscriptions) returns text
language sql stable
return encode(sha256(convert_to(
  concat_ws(' ', s.id, s.connection_id, s.principal_id, s.signing_slot, s.path), 'UTF8'
)), 'hex');

-- A saved revision gets a fresh binding and becomes its destination's current one.
create function weave.adopt_revision() returns trigger
language plpgsql security definer set search_path = '' as $$
begin
  insert into weave.source_bindings
    (tenant_id, environment_id, id, connection_id, subscription_id, principal_id, source_fingerprint)
  values (
    new.tenant_id, new.environment_id, new.binding_id, new.connection_id, new.id, new.principal_id,
    weave.source_fingerprint(new)
  );

  update weave.destinations
  set subscription_id = new.id,
      active = true,
      event_types = new.event_types,
      wildcard_patterns = array(
        select replace(replace(t, '_', '\_'), '*', '%') from unnest(new.event_types) t where t like '%*'
      ),
      ordered = new.ordered
  where (tenant_id, environment_id, id) = (new.tenant_id, new.environment_id, new.destination_id);

  insert into weave.flows as f (tenant_id, environment_id, destination_id, rate_limit_per_second, ever_ordered)
  values (new.tenant_id, new.environment_id, new.destination_id, new.rate_limit_per_second, new.ordered)
  on conflict (tenant_id, environment_id, destination_id) do update
  set rate_limit_per_second = excluded.rate_limit_per_second,
      ever_ordered = f.ever_ordered or excluded.ever_ordered,
      -- The new revision may be the remedy, so it is tried at once.
      probe_at = null;
  return null;
end $$;

create trigger adopt after insert on weave.subscriptions
  for each row execute function weave.adopt_revision();

-- The facts from which core decides whether a revision may still send. Here and in the dispatcher's
-- statements, a lateral with a limit is a probe by key; a plain join may be planned as a scan of the tenant.
create view weave.subscription_authority with (security_invoker) as
select
  s.tenant_id,
  s.id as subscription_id,
  -- For weave.routes, which would otherwise read the same rows again.
  s.project_id, s.environment_id, s.destination_id, s.path, s.format, s.envelope, s.header_prefix, s.statuses,
  s.retry, s.timeout_seconds, e.name as environment_name, c.kind as connection_kind, c.base_url,
  c.allowed_destinations, c.secret_ref ->> s.signing_slot as handle,
  json_build_object(
    'scope', json_build_object('tenantId', s.tenant_id, 'projectId', s.project_id, 'environmentId', s.environment_id),
    'name', s.name,
    'destinationId', s.destination_id,
    'connectionId', c.id,
    'connectionName', c.name,
    'binding', case
      when e.deleted_at is not null or b.source_fingerprint <> weave.source_fingerprint(s) then 'revoked'
      when b.superseded then 'superseded'
      when b.revoked_at is not null then 'revoked'
      else 'intact'
    end,
    -- Null for the environment's own principal, which needs none.
    'ownerGrants', case when s.principal_id <> s.environment_id then array(
      select json_build_object(
        'role', g.role, 'tenantId', g.tenant_id, 'projectId', g.project_id,
        'environmentId', g.environment_id, 'resources', g.resources
      )
      from weave.grants g
      where (g.tenant_id, g.principal_id) = (s.tenant_id, s.principal_id)
        and g.revoked_at is null
        and coalesce(g.project_id, s.project_id) = s.project_id
        and coalesce(g.environment_id, s.environment_id) = s.environment_id
        and (select p.deactivated_at is null from weave.principals p where p.id = s.principal_id)
    ) end
  ) as authority
from weave.subscriptions s
cross join lateral (
  select * from weave.source_bindings b
  where (b.tenant_id, b.environment_id, b.id) = (s.tenant_id, s.environment_id, s.binding_id)
  limit 1
) b
cross join lateral (
  select * from weave.connections c
  where (c.tenant_id, c.environment_id, c.id) = (s.tenant_id, s.environment_id, s.connection_id)
  limit 1
) c
cross join lateral (
  select * from weave.environments e
  where (e.tenant_id, e.project_id, e.id) = (s.tenant_id, s.project_id, s.environment_id)
  limit 1
) e;
