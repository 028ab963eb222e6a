-- What a change to a subscription does to its waiting deliveries. Each function takes one batch, after
-- p_after, and returns the id to go on from, or null at the end.

-- The next of a subscription's queued deliveries. The queue has no index of them all, so a batch is a stretch
-- of its environment's.
create or replace function weave.backlog_batch(
  p_tenant uuid, p_environment uuid, p_subscription uuid, p_after uuid, out deliveries uuid[], out last uuid
)
language sql stable as $$
  select
    array_agg(delivery_id) filter (where subscription_id = p_subscription),
    case when count(*) = 5000 then max(delivery_id::text collate "C")::uuid end
  from (
    select delivery_id, subscription_id from weave.queue
    where (tenant_id, environment_id) = (p_tenant, p_environment)
      and delivery_id > coalesce(p_after, '00000000-0000-0000-0000-000000000000')
    order by delivery_id
    limit 5000
  ) stretch
$$;

-- Ends the waits of its retries, since the edit may be the fix.
create or replace function weave.hasten_backlog(p_tenant uuid, p_environment uuid, p_subscription uuid, p_after uuid)
returns uuid
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off
as $$
declare
  v_batch record := weave.backlog_batch(p_tenant, p_environment, p_subscription, p_after);
begin
  update weave.queue set due = null
  where ctid = any (array(
    select ctid from weave.queue
    where (tenant_id, environment_id) = (p_tenant, p_environment) and delivery_id = any (v_batch.deliveries)
      and num_nulls(due) = 0 and num_nulls(leased_at) = 1 and not blocked and weave.is_by_url(tenant_id, revision_id)
    for update skip locked
  ));
  return v_batch.last;
end $$;

-- Parks what a disabled subscription by URL, or any deleted one, has waiting. A delivery that is being sent is
-- left to its dispatcher. It stops if the subscription has been enabled meanwhile.
create or replace function weave.park_backlog(p_tenant uuid, p_environment uuid, p_subscription uuid, p_after uuid)
returns uuid
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off
as $$
declare
  v_batch record := weave.backlog_batch(p_tenant, p_environment, p_subscription, p_after);
  v_subscription weave.subscriptions;
  v_rows weave.queue[];
begin
  perform from weave.flows
  where (tenant_id, environment_id, subscription_id) = (p_tenant, p_environment, p_subscription)
  for no key update;
  select * into v_subscription from weave.subscriptions
  where (tenant_id, environment_id, id) = (p_tenant, p_environment, p_subscription) and not active;
  if not found then
    return null;
  end if;

  with dequeued as (
    delete from weave.queue q
    where ctid = any (array(
      select ctid from weave.queue
      where (tenant_id, environment_id) = (p_tenant, p_environment) and delivery_id = any (v_batch.deliveries)
        and num_nulls(leased_at) = 1
        and (
          v_subscription.deleted_at is not null
          or weave.is_by_url(tenant_id, weave.revision_to_use(tenant_id, revision_id, v_subscription.revision_id))
        )
      for update skip locked
    ))
    returning q
  )
  select array_agg(q) into v_rows from dequeued;
  if v_rows is not null then
    perform weave.park(v_rows, 'SUBSCRIPTION_DISABLED');
  end if;
  return v_batch.last;
end $$;

-- Closes a deleted subscription's open incidents.
create or replace function weave.close_backlog(p_tenant uuid, p_environment uuid, p_subscription uuid, p_after uuid)
returns uuid
language sql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off
as $$
  with closed as (
    update weave.incidents set closed_at = now()
    where ctid = any (array(
      select ctid from weave.incidents
      where (tenant_id, subscription_id) = (p_tenant, p_subscription) and closed_at is null
        and delivery_id > coalesce(p_after, '00000000-0000-0000-0000-000000000000')
        and exists (
          select from weave.subscriptions s
          where (s.tenant_id, s.environment_id, s.id) = (p_tenant, p_environment, p_subscription) and s.deleted_at is not null
        )
      order by delivery_id
      limit 5000
      for update
    ))
    returning delivery_id
  )
  select max(delivery_id::text collate "C")::uuid from closed
$$;
