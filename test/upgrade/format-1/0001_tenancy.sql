-- Who exists and what they may do. Platform principals, with their tokens, grants and audit records,
-- live under the nil tenant id, so that every key can lead with tenant_id.

-- A UUIDv7 whose 12 spare bits hold the fraction of the millisecond, so ids sort in the order made.
create function weave.time_ordered_id(p_at timestamptz default clock_timestamp()) returns uuid
language plpgsql volatile as $$
declare
  v_ticks bigint := floor(date_part('epoch', p_at) * 4096000);
begin
  return encode(
    int8send(((v_ticks >> 12) << 16) | 28672 | (v_ticks & 4095))
      || substr(uuid_send(gen_random_uuid()), 9),
    'hex'
  );
end $$;

create function weave.id_time(p_id uuid) returns timestamptz
language sql immutable
return to_timestamp(('x' || encode(substr(uuid_send(p_id), 1, 6), 'hex'))::bit(48)::bigint / 1000.0::float8);

create function weave.as_id(p_reference text) returns uuid
language sql immutable
return case when p_reference ~* '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' then p_reference::uuid end;

create domain weave.scope_name as text
  constraint scope_name_is_one_path_segment
  check (length(value) between 1 and 200 and value !~ '[/[:cntrl:]]' and value not in ('.', '..'));

create table weave.tenants (
  id uuid primary key default weave.time_ordered_id(),
  name weave.scope_name not null unique,
  -- Receives the tenant's weave.destination.* events.
  operations_environment_id uuid,
  created_at timestamptz not null default now()
);

create table weave.projects (
  tenant_id uuid not null references weave.tenants,
  id uuid not null default weave.time_ordered_id(),
  name weave.scope_name not null,
  created_at timestamptz not null default now(),
  deleted_at timestamptz,
  primary key (tenant_id, id),
  unique (tenant_id, name)
);

create table weave.environments (
  tenant_id uuid not null,
  project_id uuid not null,
  -- Unique on its own too: weave.emit takes a bare environment id.
  id uuid not null unique default weave.time_ordered_id(),
  name weave.scope_name not null,
  created_at timestamptz not null default now(),
  deleted_at timestamptz,
  primary key (tenant_id, project_id, id),
  unique (tenant_id, project_id, name),
  foreign key (tenant_id, project_id) references weave.projects
);

-- A principal's project and environment are its home: it can hold no grant outside them.
create table weave.principals (
  tenant_id uuid not null,
  id uuid not null unique default weave.time_ordered_id(),
  project_id uuid,
  environment_id uuid,
  name text not null,
  -- Each environment has a principal with its own id, which owns the subscriptions made by URL.
  kind text not null default 'member' check (kind in ('member', 'environment')),
  created_at timestamptz not null default now(),
  deactivated_at timestamptz,
  primary key (tenant_id, id),
  foreign key (tenant_id, project_id) references weave.projects,
  foreign key (tenant_id, project_id, environment_id) references weave.environments
);

create table weave.tokens (
  tenant_id uuid not null,
  id uuid not null default weave.time_ordered_id(),
  principal_id uuid not null,
  name text,
  sha256 bytea not null unique,
  created_at timestamptz not null default now(),
  expires_at timestamptz,
  revoked_at timestamptz,
  primary key (tenant_id, id),
  foreign key (tenant_id, principal_id) references weave.principals
);

create table weave.grants (
  tenant_id uuid not null,
  id uuid not null default weave.time_ordered_id(),
  principal_id uuid not null references weave.principals (id),
  role text not null,
  project_id uuid,
  environment_id uuid,
  -- Empty means every resource in the scope.
  resources text[] not null default '{}',
  created_at timestamptz not null default now(),
  revoked_at timestamptz,
  primary key (tenant_id, id),
  foreign key (tenant_id, project_id) references weave.projects,
  foreign key (tenant_id, project_id, environment_id) references weave.environments,
  constraint environment_needs_project check (environment_id is null or project_id is not null)
);

create index grants_held on weave.grants (tenant_id, principal_id) where revoked_at is null;

create table weave.audit_records (
  tenant_id uuid not null,
  id uuid not null default weave.time_ordered_id(),
  project_id uuid,
  environment_id uuid,
  principal_id uuid not null,
  -- The part of the system that acted in the principal's name.
  actor text not null default 'api',
  action text not null,
  resource_id uuid,
  details jsonb not null default '{}',
  request_id text,
  created_at timestamptz not null default now(),
  primary key (tenant_id, id)
);

-- Where the last search for due work stopped, at each level: see weave.next_turns.
create table weave.tenant_cursor (
  singleton boolean primary key default true check (singleton),
  last_tenant_id uuid not null default '00000000-0000-0000-0000-000000000000'
);

insert into weave.tenant_cursor default values;

create table weave.environment_cursors (
  tenant_id uuid primary key references weave.tenants,
  last_environment_id uuid not null default '00000000-0000-0000-0000-000000000000'
);

create table weave.destination_cursors (
  tenant_id uuid not null references weave.tenants,
  environment_id uuid not null,
  last_destination_id uuid not null default '00000000-0000-0000-0000-000000000000',
  primary key (tenant_id, environment_id)
);

create function weave.furnish_tenant() returns trigger
language plpgsql security definer set search_path = '' as $$
begin
  insert into weave.environment_cursors (tenant_id) values (new.id);
  return null;
end $$;

create trigger furnish after insert on weave.tenants
  for each row execute function weave.furnish_tenant();

create function weave.furnish_environment() returns trigger
language plpgsql security definer set search_path = '' as $$
begin
  insert into weave.destination_cursors (tenant_id, environment_id) values (new.tenant_id, new.id);
  insert into weave.principals (tenant_id, id, project_id, environment_id, name, kind)
  values (new.tenant_id, new.id, new.project_id, new.id, new.name, 'environment');
  return null;
end $$;

create trigger furnish after insert on weave.environments
  for each row execute function weave.furnish_environment();
