-- When a delivery is given up on: time spent paused does not count. Null without a give-up point.
create or replace function weave.give_up_at(p_delivery uuid, p_seconds float8, p_pauses tstzmultirange) returns timestamptz
language plpgsql stable strict as $$
declare
  v_made timestamptz := weave.id_time(p_delivery);
  v_at timestamptz := v_made + make_interval(secs => p_seconds);
begin
  if upper(p_pauses) > v_made or upper_inf(p_pauses) then
    return v_at + coalesce((
      select sum(upper(pause) - lower(pause))
      from unnest(p_pauses * tstzmultirange(tstzrange(v_made, greatest(v_made, now())))) pause
    ), '0');
  end if;
  return v_at;
end $$;

-- A subscription's ready deliveries, oldest first.
create or replace function weave.ready_deliveries(p_flow weave.flows, p_after uuid, p_limit integer, p_pauses tstzmultirange)
returns table (location tid, delivery_id uuid, ordering_key text, sequence bigint, give_up_at timestamptz)
language sql stable as $$
  select
    q.ctid, q.delivery_id, q.ordering_key, q.sequence,
    case when q.granted_attempts is null then weave.give_up_at(
      q.delivery_id,
      (
        select r.give_up_seconds from weave.revisions r
        where (r.tenant_id, r.id) = (q.tenant_id, weave.revision_to_use(q.tenant_id, q.revision_id, (
          select s.revision_id from weave.subscriptions s
          where (s.tenant_id, s.environment_id, s.id) = (p_flow.tenant_id, p_flow.environment_id, p_flow.subscription_id)
        )))
      ),
      p_pauses
    ) end
  from weave.queue q
  where q.due is null
    and (q.tenant_id, q.environment_id, q.subscription_id) = (p_flow.tenant_id, p_flow.environment_id, p_flow.subscription_id)
    and q.delivery_id > coalesce(p_after, '00000000-0000-0000-0000-000000000000')
  order by q.delivery_id
  limit p_limit
$$;

-- Chooses what a subscription under flow control may send now: its pause, breaker, rate limit and order
-- all apply here, under the flow's row lock.
create or replace function weave.admit(
  p_tenant uuid, p_environment uuid, p_subscription uuid, p_wanted integer, p_pauses tstzmultirange
) returns weave.admission
language plpgsql as $$
declare
  v_admitted tid[];
  v_flow weave.flows;
  v_now timestamptz;
  v_permitted integer := p_wanted;
  v_spent_until timestamptz;
  v_after uuid;
  v_last uuid;
  v_examined integer;
  v_lookahead integer := 0;
begin
  select * into v_flow from weave.flows
  where (tenant_id, environment_id, subscription_id) = (p_tenant, p_environment, p_subscription)
  for no key update skip locked;
  if not found then
    return (null::tid[], 2::float8);
  elsif v_flow.pause_reason is not null then
    return null;
  end if;
  v_now := clock_timestamp();

  -- Deliveries past their give-up point are parked unsent, so nothing needs to hold them back.
  v_admitted := array(
    select location from weave.ready_deliveries(v_flow, null, p_wanted, p_pauses) where give_up_at <= now()
  );
  if cardinality(v_admitted) > 0 then
    return (v_admitted, 0::float8);
  end if;

  if v_flow.probe_at > v_now then
    return null;
  elsif v_flow.probe_at is not null then
    v_permitted := 1;
    v_after := v_flow.last_probe_id;
  end if;

  if v_flow.rate_limit_per_second is not null then
    -- An idle subscription saves up one send, or 50 ms of its rate if that is more.
    v_spent_until := greatest(
      v_flow.rate_spent_until,
      v_now - make_interval(secs => greatest(0.05, 1.001 / v_flow.rate_limit_per_second))
    );
    v_permitted := least(v_permitted, floor(date_part('epoch', v_now - v_spent_until) * v_flow.rate_limit_per_second));
    if v_permitted < 1 then
      return (null::tid[], 1000 * (1 / v_flow.rate_limit_per_second - date_part('epoch', v_now - v_spent_until)));
    end if;
  end if;

  if v_flow.ever_ordered then
    v_lookahead := 64;
  end if;

  -- A delivery behind another of its key leaves the ready index until weave.unblock_key brings it back.
  with examined as materialized (
    select r.*, r.ordering_key is not null and (
      exists (
        select from weave.queue q
        where (q.tenant_id, q.subscription_id, q.ordering_key) = (p_tenant, p_subscription, r.ordering_key)
          and q.sequence < r.sequence
      ) or exists (
        select from weave.incidents i
        where (i.tenant_id, i.subscription_id, i.ordering_key) = (p_tenant, p_subscription, r.ordering_key)
          and i.sequence < r.sequence
          and i.closed_at is null
      )
    ) as behind
    from weave.ready_deliveries(v_flow, v_after, v_permitted + v_lookahead, p_pauses) r
  ), blocked as (
    update weave.queue q set blocked = true, due = coalesce(e.give_up_at, 'infinity')
    from examined e
    where q.ctid = e.location and e.behind
  )
  select array_agg(location), (array_agg(delivery_id))[1], (select count(*) from examined)
  into v_admitted, v_last, v_examined
  from (select * from examined where not behind limit v_permitted) heads;

  if v_flow.probe_at is not null or v_flow.rate_limit_per_second is not null then
    update weave.flows
    set rate_spent_until = coalesce(
          v_spent_until + make_interval(secs => cardinality(v_admitted) / rate_limit_per_second), rate_spent_until
        ),
        -- Each probe takes the delivery after the last, so that one bad event cannot keep the breaker open.
        last_probe_id = v_last,
        probe_at = case
          when probe_at is null or v_admitted is null then probe_at
          else v_now + least(greatest((v_now - failing_since) / 2, '1 second'), '1 minute')
        end
    where (tenant_id, environment_id, subscription_id) = (p_tenant, p_environment, p_subscription);
  end if;

  return (v_admitted, case
    when v_examined = v_permitted + v_lookahead or cardinality(v_admitted) = v_permitted or v_after is not null
    then 0::float8
  end);
end $$;
