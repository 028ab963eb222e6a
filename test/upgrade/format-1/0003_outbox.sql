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
