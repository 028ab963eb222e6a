-- What a dispatcher has yet to do before it may rest, for deliverDue in an application's tests. Deliveries that
-- wait for a later retry, a pause, an open breaker or their ordering key are not due.
create or replace function weave.due_work(out waiting integer, out sending integer)
language sql stable security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
  select
    coalesce(sum(q.waiting) filter (
      where f.pause_reason is null
        and not weave.breaker_holds(f)
        and not (select upper_inf(pauses) from weave.dispatch_control where singleton)
    ), 0),
    coalesce(sum(q.sending), 0)
  from (
    select tenant_id, environment_id, subscription_id, count(*) - count(leased_at) as waiting, count(leased_at) as sending
    from weave.queue
    where due is null or due <= now() or leased_at is not null
    group by tenant_id, environment_id, subscription_id
  ) q
  join weave.flows f using (tenant_id, environment_id, subscription_id)
$$;
