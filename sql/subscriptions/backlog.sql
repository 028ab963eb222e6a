-- What a change to a subscription by URL does to its waiting deliveries. Each function takes one batch, after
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
