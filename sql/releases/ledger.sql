-- The migrator's own tables. They come before any migration, so they are made here.
do $$
begin
  -- `if not exists` would need the right to create schemas even when this one is there.
  if to_regnamespace('weave') is null then
    create schema weave;
  end if;
end $$;

-- Each migration and step that has been applied, and each version of the definitions.
create table if not exists weave.migrations (
  name text primary key,
  sha256 text not null,
  applied_at timestamptz not null default now()
);

-- Where each unfinished step stopped.
create table if not exists weave.migration_positions (
  name text primary key,
  position text not null,
  rows bigint not null
);

create table if not exists weave.schema_release (
  singleton boolean primary key default true check (singleton),
  release text not null,
  oldest_release_served text not null,
  definitions_sha256 text not null
);
