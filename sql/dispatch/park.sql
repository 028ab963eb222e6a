-- Makes incidents of one subscription's deliveries, which have just left the queue. The caller holds its flow.
create or replace function weave.park(p_rows weave.queue[], p_code text) returns void
language plpgsql as $$
declare
  v_first weave.queue := p_rows[1];
  -- Nobody can act on a deleted subscription's incidents, so they are closed from the start.
  v_closed_at timestamptz := (
    select now() from weave.subscriptions s
    where (s.tenant_id, s.environment_id, s.id) = (v_first.tenant_id, v_first.environment_id, v_first.subscription_id)
      and s.deleted_at is not null
  );
begin
  p_rows := weave.without_resends(p_rows);
  -- Only the first open incident is news, and an operational event never causes another.
  if v_closed_at is null and (
    select i.delivery_id from weave.incidents i
    where (i.tenant_id, i.subscription_id) = (v_first.tenant_id, v_first.subscription_id) and i.closed_at is null
    order by i.delivery_id
    limit 1
  ) is null and exists (
    select from unnest(p_rows) q
    where (select d.event_type from weave.deliveries d where (d.tenant_id, d.id) = (q.tenant_id, q.delivery_id))
      not like 'weave.%'
  ) then
    perform weave.announce(
      v_first.tenant_id, v_first.environment_id, v_first.subscription_id, 'weave.destination.parked', p_code,
      v_first.delivery_id
    );
  end if;

  insert into weave.audit_records
    (tenant_id, project_id, environment_id, principal_id, actor, action, resource_id, details)
  select
    r.tenant_id, r.project_id, r.environment_id, r.principal_id, 'outbox-dispatcher', 'delivery.incident',
    q.delivery_id, jsonb_build_object('code', p_code, 'subscription_id', r.id, 'attempts', q.attempts)
  from unnest(p_rows) q
  cross join lateral (
    select * from weave.revisions r
    where (r.tenant_id, r.id) = (q.tenant_id, coalesce(q.leased_revision_id, q.revision_id))
    limit 1
  ) r;

  insert into weave.incidents (
    tenant_id, environment_id, delivery_id, subscription_id, revision_id, parked_at, closed_at,
    attempts, granted_attempts, code, ordering_key, sequence
  )
  select
    tenant_id, environment_id, delivery_id, subscription_id, revision_id, now(), v_closed_at,
    attempts, granted_attempts, p_code, ordering_key, sequence
  from unnest(p_rows);
end $$;
