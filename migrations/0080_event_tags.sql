-- Plain text under another name, for the forms of weave.emit that take tags and a traceparent.
create domain weave.scope_reference as text;

-- `tags` is sorted, and null when there are none. `unmatched` says why an application event got no delivery
-- when it was emitted. Release 0.1.0 did not record that.
alter table weave.events
  add column tags text[],
  add column traceparent text,
  add column unmatched text;

-- One row for each tag of an event, so that a tag's events can be read newest first.
create table weave.event_tags (
  tenant_id uuid not null,
  environment_id uuid not null,
  event_id uuid not null,
  value text collate "C" not null,
  tag text collate "C" not null,
  primary key (tenant_id, value, tag, event_id)
) with (vacuum_truncate = false);

create index event_tags_by_environment on weave.event_tags (tenant_id, environment_id, value, tag, event_id);
