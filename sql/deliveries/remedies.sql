-- What operators do to deliveries. Each function takes delivery ids of one tenant, skips those
-- in the wrong state, and returns the ones it changed. The caller checks authority and writes the audit.

-- Ends each delivery's wait for its next attempt. A locked row is being woken or claimed already.
create or replace function weave.hasten_deliveries(p_tenant uuid, p_deliveries uuid[]) returns setof uuid
language sql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set enable_seqscan = off set jit = off
as $$
  select weave.pass_breakers(p_tenant, p_deliveries);

  update weave.queue set due = null
  where ctid = any (array(
    select q.location
    from unnest(p_deliveries) as wanted (id)
    cross join lateral (select * from weave.deliveries d where (d.tenant_id, d.id) = (p_tenant, wanted.id) limit 1) d
    cross join lateral (
      select q.ctid as location from weave.queue q
      where (q.tenant_id, q.environment_id, q.delivery_id) = (d.tenant_id, d.environment_id, d.id)
        and q.leased_at is null and not q.blocked
      for update skip locked
    ) q
  ))
  returning delivery_id
$$;

-- One more attempt for each incident. Deleting the incident is what makes racing callers add only one.
create or replace function weave.retry_incidents(p_tenant uuid, p_deliveries uuid[]) returns setof uuid
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set enable_seqscan = off set jit = off
as $$
begin
  perform weave.pass_breakers(p_tenant, p_deliveries);
  return query
  with reopened as (
    delete from weave.incidents
    where tenant_id = p_tenant and delivery_id = any (p_deliveries) and replaced_by is null
    returning *
  )
  insert into weave.queue (
    tenant_id, environment_id, subscription_id, delivery_id, revision_id, event_id,
    attempts, granted_attempts, granted_at, last_outcome, ordering_key, sequence
  )
  select
    i.tenant_id, i.environment_id, i.subscription_id, i.delivery_id, i.revision_id,
    (select d.event_id from weave.deliveries d where (d.tenant_id, d.id) = (i.tenant_id, i.delivery_id)),
    i.attempts, i.attempts + 1, now(), i.code, i.ordering_key, i.sequence
  from reopened i
  returning delivery_id;
end $$;

-- One more attempt for each delivered delivery.
create or replace function weave.queue_resends(p_tenant uuid, p_deliveries uuid[], p_in_order boolean)
returns setof weave.queue
language plpgsql as $$
begin
  perform weave.pass_breakers(p_tenant, p_deliveries);
  return query
  insert into weave.queue (
    tenant_id, environment_id, subscription_id, delivery_id, revision_id, event_id,
    attempts, granted_attempts, granted_at, last_outcome, ordering_key, sequence
  )
  select
    d.tenant_id, d.environment_id, d.subscription_id, d.id, d.revision_id, d.event_id,
    d.attempts, d.attempts + 1, now(), 'ACK',
    e.ordering_key, case when e.ordering_key is not null then weave.replayed_sequence(d.event_id) end
  from unnest(p_deliveries) as wanted (id)
  cross join lateral (select * from weave.delivery_states d where (d.tenant_id, d.id) = (p_tenant, wanted.id) limit 1) d
  left join lateral (
    select e.ordering_key from weave.events e
    where p_in_order and d.ordered and (e.tenant_id, e.id) = (d.tenant_id, d.event_id)
    limit 1
  ) e on true
  where d.status = 'delivered' and d.replaced_by is null
  returning *;
end $$;

-- A lone duplicate takes no place in any order.
create or replace function weave.resend_deliveries(p_tenant uuid, p_deliveries uuid[]) returns setof uuid
language sql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set enable_seqscan = off set jit = off
as $$
  select delivery_id from weave.queue_resends(p_tenant, p_deliveries, false)
$$;
