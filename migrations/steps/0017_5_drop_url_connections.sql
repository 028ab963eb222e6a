-- Emits touch none of these tables, so waiting for them holds up no application.
set local lock_timeout = '1min';

alter table weave.connections drop column kind, add unique (tenant_id, environment_id, name, revision);

alter table weave.source_bindings drop column superseded;

alter table weave.revisions
  alter column kind drop default,
  add constraint kind_has_its_address check (case kind
    when 'url' then url is not null and num_nonnulls(connection_id, binding_id, signing_slot) = 0
    when 'reviewed' then url is null and num_nulls(connection_id, binding_id, signing_slot) = 0
    else false
  end);
