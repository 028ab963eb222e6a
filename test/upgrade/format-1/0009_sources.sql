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
