-- The two ends of a subscription's ready deliveries.

create or replace function weave.oldest_ready(p_flow weave.flows, p_after uuid, p_limit integer)
returns table (location tid, delivery weave.queue)
language sql stable as $$
  select q.ctid, q from weave.queue q
  where q.due is null
    and (q.tenant_id, q.environment_id, q.subscription_id) = (p_flow.tenant_id, p_flow.environment_id, p_flow.subscription_id)
    and q.delivery_id > coalesce(p_after, '00000000-0000-0000-0000-000000000000')
  order by q.delivery_id
  limit p_limit
$$;

-- Those that have had no attempt, among the p_limit newest.
create or replace function weave.newest_untried(p_flow weave.flows, p_after uuid, p_limit integer)
returns table (location tid, delivery_id uuid)
language sql stable as $$
  select location, delivery_id
  from (
    select q.ctid as location, q.delivery_id, q.attempts from weave.queue q
    where q.due is null
      and (q.tenant_id, q.environment_id, q.subscription_id) = (p_flow.tenant_id, p_flow.environment_id, p_flow.subscription_id)
      and q.delivery_id > coalesce(p_after, '00000000-0000-0000-0000-000000000000')
    order by q.delivery_id desc
    limit p_limit
  ) newest
  where attempts = 0
$$;

-- The same deliveries, in the order most likely to find one that a receiver accepts when it rejects many: the
-- newest of each event type first, starting after the type that went first last time.
create or replace function weave.most_promising(
  p_flow weave.flows, p_after uuid, p_limit integer, out locations tid[], out first_type text
)
language plpgsql stable as $$
begin
  select array_agg(location), (array_agg(event_type))[1] into locations, first_type
  from (
    select u.location, d.event_type
    from weave.newest_untried(p_flow, p_after, p_limit) u
    cross join lateral (
      select d.event_type from weave.deliveries d where (d.tenant_id, d.id) = (p_flow.tenant_id, u.delivery_id) limit 1
    ) d
    order by
      row_number() over (partition by d.event_type order by u.delivery_id desc),
      d.event_type <= p_flow.last_type,
      d.event_type
  ) ranked;
end $$;
