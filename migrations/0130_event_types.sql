-- A tenant's catalogue of event types. Nothing refers to it, and emitting never reads it.
create table weave.event_types (
  tenant_id uuid not null references weave.tenants,
  name text collate "C" not null,
  description text,
  -- JSON, kept as text like an event's data, so that long numbers and the order of keys survive.
  schema text,
  example text,
  deprecated boolean not null,
  updated_at timestamptz not null default now(),
  -- A deleted type keeps only its name, so that an import does not bring it back.
  deleted_at timestamptz,
  primary key (tenant_id, name)
);
