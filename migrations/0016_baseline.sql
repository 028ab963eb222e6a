-- The tables and indexes of release 0.1.0, under the names that they had then. A database made by that
-- release has them already, from its own sixteen migrations. schema.sql shows the schema as it is now.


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

-- Events, deliveries and attempts are written once and never updated. A delivery's status is where it
-- stands: in the queue, among the incidents, or, once acknowledged, in neither.
-- These tables have no foreign keys: each would lock a hot parent row on every emit.

create table weave.events (
  tenant_id uuid not null,
  id uuid not null,
  project_id uuid not null,
  -- Null for a publication, which belongs to its project.
  environment_id uuid,
  -- The source record of a built-in event; null for all others.
  resource_id uuid,
  emitted_at timestamptz not null,
  type text not null,
  idempotency_key text,
  ordering_key text,
  -- Text, because json and jsonb functions reorder keys or refuse \u0000.
  data text not null,
  primary key (tenant_id, id)
);

-- Large bodies are stored and read several times faster with lz4 than with the default method.
do $$
begin
  alter table weave.events alter column data set compression lz4;
exception when feature_not_supported then
  null; -- This server was built without it.
end $$;

create index events_listed on weave.events (tenant_id, environment_id, id) where resource_id is null;

create unique index events_idempotent on weave.events (tenant_id, environment_id, idempotency_key)
  where idempotency_key is not null;

create sequence weave.ordering_sequence;

create table weave.deliveries (
  tenant_id uuid not null,
  environment_id uuid not null,
  -- Time-ordered: weave.id_time(id) is when the delivery was made.
  id uuid not null,
  destination_id uuid not null,
  subscription_id uuid not null,
  event_id uuid not null,
  -- Both null unless the subscription is ordered and the event has a key.
  sequence bigint,
  ordering_key text,
  event_type text not null,
  primary key (tenant_id, id),
  unique (tenant_id, event_id, subscription_id)
);

create index deliveries_by_environment on weave.deliveries (tenant_id, environment_id, id);

create index deliveries_by_subscription on weave.deliveries (tenant_id, subscription_id, id);

create index deliveries_by_type on weave.deliveries (tenant_id, environment_id, event_type, id);

create index deliveries_by_type_in_tenant on weave.deliveries (tenant_id, event_type, id);

-- Unfinished deliveries. `due` is null when a row is ready, and otherwise holds its retry time, its
-- lease's expiry or, when blocked behind its ordering key, its give-up point.
create table weave.queue (
  tenant_id uuid not null,
  environment_id uuid not null,
  destination_id uuid not null,
  delivery_id uuid not null,
  subscription_id uuid not null,
  event_id uuid not null,
  due timestamptz,
  leased_at timestamptz,
  sequence bigint,
  -- Becomes the attempt's id.
  lease_token uuid,
  attempts integer not null default 0,
  -- Set by a manual retry or a resend, in place of the subscription's retry policy.
  granted_attempts integer,
  blocked boolean not null default false,
  last_outcome text,
  ordering_key text,
  primary key (tenant_id, environment_id, delivery_id)
) with (
  autovacuum_vacuum_scale_factor = 0.02,
  autovacuum_vacuum_threshold = 5000,
  autovacuum_vacuum_cost_delay = 0,
  -- Truncation takes a lock that would stall emitters.
  vacuum_truncate = false
);

-- Each row is in exactly one of these three.
create index queue_ready on weave.queue (tenant_id, environment_id, destination_id, delivery_id) where due is null;

create index queue_timers on weave.queue (due) where due is not null and leased_at is null;

create index queue_leases on weave.queue (due) where leased_at is not null;

create index queue_retrying on weave.queue (tenant_id, environment_id, delivery_id)
  where attempts > 0 and leased_at is null;

create index queue_order on weave.queue (tenant_id, destination_id, ordering_key, sequence)
  where ordering_key is not null;

create table weave.attempts (
  tenant_id uuid not null,
  environment_id uuid not null,
  delivery_id uuid not null,
  id uuid not null,
  started_at timestamptz not null,
  finished_at timestamptz not null,
  generation integer not null,
  granted_attempts integer,
  duration_ms integer,
  http_status smallint,
  outcome text not null,
  reason text,
  provider_version text,
  primary key (tenant_id, environment_id, delivery_id, generation)
);

create table weave.incidents (
  tenant_id uuid not null,
  environment_id uuid not null,
  delivery_id uuid not null,
  destination_id uuid not null,
  subscription_id uuid not null,
  parked_at timestamptz not null,
  closed_at timestamptz,
  sequence bigint,
  attempts integer not null,
  granted_attempts integer,
  code text not null,
  ordering_key text,
  primary key (tenant_id, delivery_id)
);

create index incidents_by_environment on weave.incidents (tenant_id, environment_id, delivery_id);

create index incidents_open on weave.incidents (tenant_id, destination_id, delivery_id) where closed_at is null;

-- For lists. The predicate is spelled this way so that the dispatcher's plans cannot choose these two.
create index incidents_open_in_tenant on weave.incidents (tenant_id, delivery_id) where num_nonnulls(closed_at) = 0;

create index incidents_open_in_environment on weave.incidents (tenant_id, environment_id, delivery_id)
  where num_nonnulls(closed_at) = 0;

create index incidents_order on weave.incidents (tenant_id, destination_id, ordering_key, sequence)
  where closed_at is null and ordering_key is not null;

-- Attempts per destination and minute, for health and charts. Dispatchers add to it about once a
-- second, so a crash can lose that much of the tally; weave.attempts is the record.
create table weave.attempt_tallies (
  tenant_id uuid not null,
  environment_id uuid not null,
  destination_id uuid not null,
  minute timestamptz not null,
  acknowledged integer not null,
  failed integer not null,
  total_duration_ms bigint not null,
  primary key (tenant_id, environment_id, destination_id, minute)
) with (fillfactor = 80);

-- `wait_ms` is when to ask again, or null if there is no need.
create type weave.admission as (admitted tid[], wait_ms float8);

-- The records behind the four built-in events. Each commits with its event.

create table weave.run_transitions (
  tenant_id uuid not null,
  environment_id uuid not null,
  run_id uuid not null,
  sequence integer not null,
  project_id uuid not null,
  status text not null,
  event_id uuid not null,
  created_at timestamptz not null default now(),
  primary key (tenant_id, environment_id, run_id, sequence),
  foreign key (tenant_id, project_id, environment_id) references weave.environments
);

create table weave.definitions (
  tenant_id uuid not null,
  project_id uuid not null,
  id uuid not null default weave.time_ordered_id(),
  kind text not null,
  name text not null,
  version text not null,
  digest text not null,
  created_at timestamptz not null default now(),
  primary key (tenant_id, project_id, id),
  unique (tenant_id, project_id, kind, name, version),
  foreign key (tenant_id, project_id) references weave.projects
);

create table weave.activations (
  tenant_id uuid not null,
  environment_id uuid not null,
  id uuid not null default weave.time_ordered_id(),
  project_id uuid not null,
  version_id uuid not null,
  -- Counts the activations of one definition, whatever its version, in this environment.
  revision integer not null,
  created_at timestamptz not null default now(),
  retired_at timestamptz,
  primary key (tenant_id, environment_id, id),
  foreign key (tenant_id, project_id, environment_id) references weave.environments,
  foreign key (tenant_id, project_id, version_id) references weave.definitions
);

create index activations_by_version on weave.activations (tenant_id, environment_id, version_id);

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

-- For monitoring only. Dispatchers coordinate through leases and never read this.
create table weave.heartbeats (
  dispatcher_id uuid primary key,
  alive_until timestamptz not null
);

create type weave.removal as (events bigint, deliveries bigint, attempts bigint);

create index events_built_in_by_age on weave.events (tenant_id, weave.place_in_time(emitted_at, id))
  where resource_id is not null;

create index events_built_in_by_scope on weave.events (tenant_id, project_id, environment_id)
  where resource_id is not null;

-- The pass under way, or the last one. Each batch holds this row, so replicas work one at a time, and any
-- of them can take up a pass where another left it.
create table weave.retention_pass (
  singleton boolean primary key default true check (singleton),
  at_tenant uuid not null default '00000000-0000-0000-0000-000000000000',
  after_place uuid not null default '00000000-0000-0000-0000-000000000000',
  events bigint not null default 0,
  deliveries bigint not null default 0,
  attempts bigint not null default 0,
  skipped bigint not null default 0,
  finished_at timestamptz
);

insert into weave.retention_pass default values;

-- Deleting a project or an environment: it is shut at once, and dispatchers purge its data in batches.

-- A transaction that emitted before the deletion may commit at any time after it. So a purge is never
-- struck off: it is looked at again each time that its age has doubled.
create table weave.purges (
  tenant_id uuid not null,
  project_id uuid not null,
  -- Null for a whole project.
  environment_id uuid,
  deleted_at timestamptz not null default now(),
  due_at timestamptz not null default now(),
  -- Null while there is data to remove.
  emptied_at timestamptz,
  unique nulls not distinct (tenant_id, project_id, environment_id)
);

create index purges_due on weave.purges (due_at);
