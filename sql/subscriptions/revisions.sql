create or replace function weave.source_fingerprint(s weave.revisions) returns text
language sql stable
return encode(sha256(convert_to(
  concat_ws(' ', s.id, s.connection_id, s.principal_id, s.signing_slot, s.path), 'UTF8'
)), 'hex');

-- A saved revision becomes its subscription's current one. On a reviewed connection it gets a fresh binding.
create or replace function weave.adopt_revision() returns trigger
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
begin
  if new.kind = 'reviewed' then
    insert into weave.source_bindings
      (tenant_id, environment_id, id, connection_id, revision_id, principal_id, source_fingerprint)
    values (
      new.tenant_id, new.environment_id, new.binding_id, new.connection_id, new.id, new.principal_id,
      weave.source_fingerprint(new)
    );
  end if;

  update weave.subscriptions
  set revision_id = new.id,
      event_types = new.event_types,
      wildcard_patterns = weave.wildcard_patterns(new.event_types),
      filter = new.filter_path::jsonpath,
      ordered = new.ordered
  where (tenant_id, environment_id, id) = (new.tenant_id, new.environment_id, new.subscription_id);

  insert into weave.flows as f (tenant_id, environment_id, subscription_id, rate_limit_per_second, ever_ordered)
  values (new.tenant_id, new.environment_id, new.subscription_id, new.rate_limit_per_second, new.ordered)
  on conflict (tenant_id, environment_id, subscription_id) do update
  set rate_limit_per_second = excluded.rate_limit_per_second,
      ever_ordered = f.ever_ordered or excluded.ever_ordered,
      -- The new revision may be the remedy, so it is tried at once.
      probe_at = null;
  return null;
end $$;

create trigger adopt after insert on weave.revisions
  for each row execute function weave.adopt_revision();

create or replace function weave.is_by_url(p_tenant uuid, p_revision uuid) returns boolean
language plpgsql stable as $$
begin
  return (select kind = 'url' from weave.revisions where (tenant_id, id) = (p_tenant, p_revision));
end $$;

-- Which revision does an attempt use? By URL, the subscription's current one. On a reviewed connection, the
-- one that the event matched. This is inlined, so it costs nothing until a subscription has been edited.
create or replace function weave.revision_to_use(p_tenant uuid, p_matched uuid, p_current uuid) returns uuid
language sql stable
return case when p_matched = p_current or weave.is_by_url(p_tenant, p_matched) then p_current else p_matched end;

-- Makes changes to these projects' subscriptions take turns. No emit takes this lock or waits for it.
create or replace function weave.lock_projects(p_tenant uuid, p_projects uuid[]) returns void
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
begin
  perform
  from (select distinct id from unnest(p_projects) as id order by id) wanted
  cross join lateral (select from weave.projects p where (p.tenant_id, p.id) = (p_tenant, wanted.id) for no key update) p;
end $$;
