-- A delivery behind another of its key is blocked: it leaves the ready index, with no timer, until it is first.
-- Callers hold the flow.

-- Whether a delivery with a key must keep its place. It was matched by an ordered revision, but by URL the
-- current one decides.
create or replace function weave.keeps_order(s weave.subscriptions, p_matched uuid) returns boolean
language sql stable as $$
  select s.ordered or weave.revision_to_use(s.tenant_id, p_matched, s.revision_id) <> s.revision_id
$$;

-- Blocks those of these ready deliveries that are behind another, and returns the rest in the order given.
create or replace function weave.block_followers(p_flow weave.flows, s weave.subscriptions, p_locations tid[]) returns tid[]
language plpgsql as $$
declare
  v_heads tid[];
begin
  if not p_flow.ever_ordered then
    return p_locations;
  end if;
  with examined as materialized (
    select given.location, q.ordering_key is not null and weave.keeps_order(s, q.revision_id) and (
      exists (
        select from weave.queue ahead
        where (ahead.tenant_id, ahead.subscription_id, ahead.ordering_key) = (s.tenant_id, s.id, q.ordering_key)
          and ahead.sequence < q.sequence
      ) or exists (
        select from weave.incidents ahead
        where (ahead.tenant_id, ahead.subscription_id, ahead.ordering_key) = (s.tenant_id, s.id, q.ordering_key)
          and ahead.sequence < q.sequence
          and ahead.closed_at is null
      )
    ) as behind
    from unnest(p_locations) as given (location)
    cross join lateral (
      select q.ordering_key, q.sequence, q.revision_id from weave.queue q where q.ctid = given.location limit 1
    ) q
  ), blocked as (
    update weave.queue q set blocked = true, due = 'infinity'
    from examined e
    where q.ctid = e.location and e.behind
  )
  select array(select location from examined where not behind) into v_heads;
  return v_heads;
end $$;

-- Readies the first delivery of a key, starts its time to give up, and returns its id. If an incident is still
-- ahead of it, a claim blocks it again. With p_held_up, it may have waited without having been marked as blocked,
-- as it does behind an open breaker.
create or replace function weave.advance_key(p_tenant uuid, p_subscription uuid, p_key text, p_held_up boolean)
returns uuid
language plpgsql as $$
declare
  v_delivery uuid;
begin
  update weave.queue
  set blocked = false, due = case when not blocked then due end, unblocked_at = now()
  where (blocked or (p_held_up and attempts = 0 and num_nulls(leased_at) = 1)) and ctid = (
    select ctid from weave.queue
    where (tenant_id, subscription_id, ordering_key) = (p_tenant, p_subscription, p_key)
    order by sequence
    limit 1
  )
  returning delivery_id into v_delivery;
  return v_delivery;
end $$;

-- Moves a key on after a delivery has left it unacknowledged. That one may be why the breaker is open.
create or replace function weave.unblock_key(p_tenant uuid, p_subscription uuid, p_key text) returns void
language plpgsql as $$
declare
  v_delivery uuid := weave.advance_key(p_tenant, p_subscription, p_key, true);
begin
  if v_delivery is not null then
    perform weave.pass_breakers(p_tenant, array[v_delivery]);
  end if;
end $$;
