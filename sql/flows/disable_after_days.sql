-- Why a subscription is to be disabled now, or null. A failing one must have failed again after its days were up:
-- one that was sent nothing meanwhile may have been fixed.
create or replace function weave.cause_to_disable(f weave.flows) returns text
language sql stable as $$
  select case
    when f.pause_reason = 'gone' and date_part(
      'epoch', now() - greatest((select max(lower(pause)) from unnest(f.pauses) as pause), s.enabled_at)
    ) >= r.seconds then 'gone'
    when f.failing_since is not null and weave.counted_seconds(
      greatest(f.failing_since, s.enabled_at), f.failed_at, f.pauses + weave.idle_time()
    ) >= r.seconds then 'failing'
  end
  from weave.subscriptions s
  cross join lateral (
    select r.disable_after_days * 86400 as seconds from weave.revisions r
    where (r.tenant_id, r.id) = (s.tenant_id, s.revision_id) and r.disable_after_days is not null
    limit 1
  ) r
  where (s.tenant_id, s.environment_id, s.id) = (f.tenant_id, f.environment_id, f.subscription_id) and s.active
$$;

-- Disables one subscription that has failed for its disable_after_days. Returns nothing if there is none.
create or replace function weave.disable_abandoned() returns table (environment_id uuid, name text, cause text)
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off
as $$
#variable_conflict use_column
declare
  v_flow weave.flows;
  s weave.subscriptions;
  v_cause text;
begin
  select * into v_flow from weave.flows f
  where (f.failing_since is not null or f.pause_reason = 'gone') and weave.cause_to_disable(f) is not null
  limit 1;
  if not found then
    return;
  end if;

  -- The locks of an edit, in its order. An edit, an acknowledgment or another dispatcher may have come first.
  select * into s from weave.subscriptions
  where (tenant_id, environment_id, id) = (v_flow.tenant_id, v_flow.environment_id, v_flow.subscription_id);
  perform weave.lock_projects(s.tenant_id, array[s.project_id]);
  select * into s from weave.subscriptions
  where (tenant_id, environment_id, id) = (s.tenant_id, s.environment_id, s.id)
  for no key update;
  select * into v_flow from weave.flows
  where (tenant_id, environment_id, subscription_id) = (s.tenant_id, s.environment_id, s.id)
  for no key update;
  v_cause := weave.cause_to_disable(v_flow);
  if v_cause is null then
    return;
  end if;

  update weave.subscriptions set active = false where (tenant_id, environment_id, id) = (s.tenant_id, s.environment_id, s.id);
  insert into weave.audit_records (tenant_id, project_id, environment_id, principal_id, actor, action, resource_id, details)
  select
    r.tenant_id, r.project_id, r.environment_id, r.principal_id, 'outbox-dispatcher', 'subscription.disable', r.id,
    jsonb_build_object('name', s.name, 'cause', v_cause, 'disable_after_days', r.disable_after_days)
  from weave.revisions r
  where (r.tenant_id, r.id) = (s.tenant_id, s.revision_id);
  perform weave.announce(s.tenant_id, s.environment_id, s.id, 'weave.destination.disabled', v_cause);
  return query select s.environment_id, s.name, v_cause;
end $$;
