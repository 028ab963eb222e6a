-- A delivery with its status.
create view weave.delivery_states with (security_invoker) as
select
  d.tenant_id,
  d.id,
  case
    when q.leased_at is not null then 'leased'
    when q.attempts > 0 then 'retry'
    when q.attempts = 0 then 'pending'
    when i.code is not null then 'incident'
    when acknowledged.at is not null then 'delivered'
  end as status,
  coalesce(i.code, a.outcome) as code,
  a.http_status,
  a.reason,
  coalesce(a.generation, 0) as attempts,
  coalesce(q.granted_attempts, i.granted_attempts, a.granted_attempts) as granted_attempts,
  (select r.retry from weave.revisions r where (r.tenant_id, r.id) = (d.tenant_id, used.id)) as retry,
  (select r.ordered from weave.revisions r where (r.tenant_id, r.id) = (d.tenant_id, used.id)) as ordered,
  d.event_id,
  d.event_type,
  d.subscription_id,
  d.revision_id,
  used.id as revision_to_use,
  s.name as subscription_name,
  s.project_id,
  d.environment_id,
  d.ordering_key,
  case when q.blocked then (
    select delivery_id from (
      (select h.delivery_id, h.sequence from weave.queue h
       where (h.tenant_id, h.subscription_id, h.ordering_key) = (d.tenant_id, d.subscription_id, d.ordering_key)
       order by h.sequence limit 1)
      union all
      (select h.delivery_id, h.sequence from weave.incidents h
       where (h.tenant_id, h.subscription_id, h.ordering_key) = (d.tenant_id, d.subscription_id, d.ordering_key)
         and h.closed_at is null
       order by h.sequence limit 1)
    ) heads
    order by sequence
    limit 1
  ) end as blocked_by,
  weave.id_time(d.id) as created_at,
  case when q.leased_at is null and not q.blocked then
    coalesce(q.due, case when q.attempts = 0 then weave.id_time(d.id) else now() end)
  end as next_attempt_at,
  acknowledged.at as delivered_at,
  coalesce(i.closed_at, q.closed_at) as closed_at,
  greatest(
    weave.id_time(d.id), q.granted_at, q.leased_at, q.closed_at, a.finished_at, i.parked_at, i.closed_at
  ) as changed_at,
  case
    when i.code is not null then i.replaced_by
    -- Release 0.1.0 copied deliveries by URL to later revisions. The latest is the event's one delivery.
    when q.attempts is null and used.id <> d.revision_id then (
      select max(later.id::text collate "C")::uuid from weave.deliveries later
      where (later.tenant_id, later.event_id) = (d.tenant_id, d.event_id)
        and (later.subscription_id = d.subscription_id and later.id > d.id) is true
    )
  end as replaced_by
from weave.deliveries d
cross join lateral (
  select * from weave.subscriptions s
  where (s.tenant_id, s.environment_id, s.id) = (d.tenant_id, d.environment_id, d.subscription_id)
  limit 1
) s
cross join lateral (select weave.revision_to_use(d.tenant_id, d.revision_id, s.revision_id) as id) used
left join lateral (
  select * from weave.queue q
  where (q.tenant_id, q.environment_id, q.delivery_id) = (d.tenant_id, d.environment_id, d.id)
  limit 1
) q on true
left join lateral (
  select * from weave.incidents i
  where (i.tenant_id, i.environment_id, i.delivery_id) = (d.tenant_id, d.environment_id, d.id)
  limit 1
) i on true
left join lateral (
  select * from weave.attempts a
  where (a.tenant_id, a.environment_id, a.delivery_id) = (d.tenant_id, d.environment_id, d.id)
  order by a.generation desc
  limit 1
) a on true
cross join lateral (
  select case
    -- Only a resend, which is granted, can follow an acknowledgment.
    when a.generation > 1 and a.granted_attempts is not null then weave.delivered_at(d.tenant_id, d.environment_id, d.id)
    when a.outcome = 'ACK' then a.finished_at
  end as at
) acknowledged;
