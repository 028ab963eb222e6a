-- Ordering, rate limits and the breaker are decided under the flow's row lock, taken in key order.
create or replace function weave.lock_flows_of(p_tenant uuid, p_deliveries uuid[]) returns setof weave.flows
language sql as $$
  select f.*
  from (
    select distinct d.environment_id, d.subscription_id
    from unnest(p_deliveries) as wanted (id)
    cross join lateral (select * from weave.deliveries d where (d.tenant_id, d.id) = (p_tenant, wanted.id) limit 1) d
    order by 1, 2
  ) d
  cross join lateral (
    select * from weave.flows f
    where (f.tenant_id, f.environment_id, f.subscription_id) = (p_tenant, d.environment_id, d.subscription_id)
    for no key update
  ) f
$$;

-- Retry, resend and replay all take the flow's lock, so under it no finished delivery comes back to life.
create or replace function weave.lock_flows_of_events(p_tenant uuid, p_events uuid[]) returns void
language plpgsql as $$
begin
  perform weave.lock_flows_of(p_tenant, array(
    select id from weave.deliveries where tenant_id = p_tenant and event_id = any (p_events)
  ));
end $$;
