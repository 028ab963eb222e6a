-- Emits an operational event about a subscription, if its tenant has chosen where to receive them.
-- p_delivery is the one whose failure prompted it, if there is one.
create or replace function weave.announce(
  p_tenant uuid, p_environment uuid, p_subscription uuid, p_type text, p_cause text, p_delivery uuid default null
) returns void
language sql as $$
  select weave.append_events(
    p_tenant, array[inbox.project_id], array[inbox.id], array[p_type],
    array[row_to_json(subject)::text]
  )
  from weave.tenants t
  cross join lateral (select * from weave.environments e where e.id = t.operations_environment_id limit 1) inbox
  cross join lateral (
    select
      s.name as subscription, s.revision_id as subscription_id, p.name as project, s.project_id,
      e.name as environment, s.environment_id, p_cause as cause,
      case
        when weave.is_secret_path(r.environment_id, r.subscription_id, r.path) then weave.mask_path(address.url)
        -- Some receivers take a token in the query.
        else split_part(address.url, '?', 1)
      end as url,
      (
        select weave.last_failure(f, array[p_delivery]) from weave.flows f
        where (f.tenant_id, f.environment_id, f.subscription_id) = (s.tenant_id, s.environment_id, s.id)
      ) as last_failure,
      r.metadata
    from weave.subscriptions s
    join weave.environments e on (e.tenant_id, e.project_id, e.id) = (s.tenant_id, s.project_id, s.environment_id)
    join weave.projects p on (p.tenant_id, p.id) = (s.tenant_id, s.project_id)
    cross join lateral (select * from weave.revisions r where (r.tenant_id, r.id) = (s.tenant_id, s.revision_id) limit 1) r
    cross join lateral (
      select coalesce(r.url, (
        select rtrim(c.base_url, '/') || r.path from weave.connections c where (c.tenant_id, c.id) = (r.tenant_id, r.connection_id)
      )) as url
    ) address
    where (s.tenant_id, s.environment_id, s.id) = (p_tenant, p_environment, p_subscription) and e.deleted_at is null
  ) subject
  where t.id = p_tenant and inbox.tenant_id = t.id and inbox.deleted_at is null
$$;

create or replace function weave.announce_flow_change() returns trigger
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
begin
  if (old.failing_since is null) <> (new.failing_since is null) then
    perform weave.announce(
      new.tenant_id, new.environment_id, new.subscription_id,
      case when new.failing_since is null then 'weave.destination.recovered' else 'weave.destination.failing' end, null
    );
  end if;
  if old.pause_reason is null and new.pause_reason is not null then
    perform weave.announce(
      new.tenant_id, new.environment_id, new.subscription_id, 'weave.destination.paused', new.pause_reason
    );
  end if;
  return null;
end $$;

create trigger announce after update on weave.flows
  for each row
  when ((old.failing_since, old.pause_reason) is distinct from (new.failing_since, new.pause_reason))
  execute function weave.announce_flow_change();
