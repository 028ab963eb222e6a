-- Leasing deliveries. A claim stamps each row with a random token and an expiry by the database's clock.
-- Only the token's holder can settle the row, and only before the expiry; after it, any dispatcher
-- records ACK_UNKNOWN. SQL reports facts here, and core decides what follows from them.

-- When a delivery is given up on: time spent paused does not count. Null without a give-up point.
create function weave.give_up_at(p_delivery uuid, p_seconds float8, p_pauses tstzmultirange) returns timestamptz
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

-- A destination's ready deliveries, oldest first.
create function weave.ready_deliveries(p_flow weave.flows, p_after uuid, p_limit integer, p_pauses tstzmultirange)
returns table (location tid, delivery_id uuid, ordering_key text, sequence bigint, give_up_at timestamptz)
language sql stable as $$
  select
    q.ctid, q.delivery_id, q.ordering_key, q.sequence,
    case when q.granted_attempts is null then weave.give_up_at(
      q.delivery_id,
      (select s.give_up_seconds from weave.subscriptions s where (s.tenant_id, s.id) = (q.tenant_id, q.subscription_id)),
      p_pauses
    ) end
  from weave.queue q
  where q.due is null
    and (q.tenant_id, q.environment_id, q.destination_id) = (p_flow.tenant_id, p_flow.environment_id, p_flow.destination_id)
    and q.delivery_id > coalesce(p_after, '00000000-0000-0000-0000-000000000000')
  order by q.delivery_id
  limit p_limit
$$;

-- `wait_ms` is when to ask again, or null if there is no need.
create type weave.admission as (admitted tid[], wait_ms float8);

-- Chooses what a destination under flow control may send now: its pause, breaker, rate limit and order
-- all apply here, under the flow's row lock.
create function weave.admit(
  p_tenant uuid, p_environment uuid, p_destination uuid, p_wanted integer, p_pauses tstzmultirange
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
  where (tenant_id, environment_id, destination_id) = (p_tenant, p_environment, p_destination)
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
    -- An idle destination saves up one send, or 50 ms of its rate if that is more.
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
        where (q.tenant_id, q.destination_id, q.ordering_key) = (p_tenant, p_destination, r.ordering_key)
          and q.sequence < r.sequence
      ) or exists (
        select from weave.incidents i
        where (i.tenant_id, i.destination_id, i.ordering_key) = (p_tenant, p_destination, r.ordering_key)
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
    where (tenant_id, environment_id, destination_id) = (p_tenant, p_environment, p_destination);
  end if;

  return (v_admitted, case
    when v_examined = v_permitted + v_lookahead or cardinality(v_admitted) = v_permitted or v_after is not null
    then 0::float8
  end);
end $$;

-- All that sending to a subscription revision takes, with its authority as of now.
create view weave.routes with (security_invoker) as
select
  a.tenant_id,
  a.subscription_id,
  (
    select to_json(route)
    from (
      select
        a.subscription_id as id,
        a.base_url as "baseUrl",
        a.allowed_destinations as "allowedDestinations",
        a.path,
        a.handle,
        case when a.handle is not null then concat_ws(
          '/',
          (select t.name from weave.tenants t where t.id = a.tenant_id),
          (select p.name from weave.projects p where (p.tenant_id, p.id) = (a.tenant_id, a.project_id)),
          a.environment_name
        ) end as "scopeName",
        case when a.connection_kind = 'url' then array(
          select json_build_object('id', k.id, 'purpose', k.purpose, 'keyId', k.key_id, 'ciphertext', k.ciphertext)
          from weave.stored_secrets k
          where (k.tenant_id, k.environment_id, k.destination_id) = (a.tenant_id, a.environment_id, a.destination_id)
            and coalesce(k.retires_at > now(), true)
          order by k.id
        ) end as "storedSecrets",
        a.format,
        a.envelope,
        a.header_prefix as "headerPrefix",
        a.statuses,
        a.retry,
        a.timeout_seconds as "timeoutSeconds",
        (
          select f.failures > 0 from weave.flows f
          where (f.tenant_id, f.environment_id, f.destination_id) = (a.tenant_id, a.environment_id, a.destination_id)
        ) as "hasFailures",
        a.authority
    ) route
  ) as route
from weave.subscription_authority a;

-- Leases up to p_wanted[i] deliveries of each destination, from after p_after[i]. A destination's rows are
-- taken only while the event data taken before them, in this call, is under its byte ceiling.
-- Answers a row for each lease, then one whose `report` holds their routes and the waits from weave.admit.
create function weave.claim(
  p_tenants uuid[],
  p_environments uuid[],
  p_destinations uuid[],
  p_wanted integer[],
  p_after uuid[],
  p_byte_ceilings integer[],
  p_lease_ms integer,
  p_http_ms integer
) returns table (
  delivery_id uuid, subscription_id uuid, token uuid, attempts integer, granted_attempts integer,
  last_outcome text, give_up_in_ms float8, ordered boolean,
  event_id uuid, event_type text, emitted_at_ms float8, resource_id uuid, project_wide boolean, data text,
  bytes integer, report json
)
language plpgsql security definer as $$
#variable_conflict use_column
declare
  v_all_pauses tstzmultirange := (select pauses from weave.dispatch_control where singleton);
begin
  if upper_inf(v_all_pauses) then
    return;
  end if;

  return query
  with orders as materialized (
    select o.*, f.pauses, f.controlled, case
      when f.controlled then weave.admit(o.tenant_id, o.environment_id, o.destination_id, o.wanted, f.pauses)
    end as admission
    from unnest(p_tenants, p_environments, p_destinations, p_wanted, p_after, p_byte_ceilings)
      as o (tenant_id, environment_id, destination_id, wanted, after, byte_ceiling)
    cross join lateral (
      select
        f.pauses + v_all_pauses as pauses,
        f.ever_ordered or num_nonnulls(f.pause_reason, f.probe_at, f.rate_limit_per_second) > 0 as controlled
      from weave.flows f
      where (f.tenant_id, f.environment_id, f.destination_id) = (o.tenant_id, o.environment_id, o.destination_id)
      limit 1
    ) f
  ), picked as materialized (
    select *, gen_random_uuid() as token
    from (
      select
        o.tenant_id, q.*, e.*, s.timeout_seconds,
        1000 * date_part('epoch', weave.give_up_at(q.delivery_id, s.give_up_seconds, o.pauses) - now()) as give_up_in_ms,
        sum(octet_length(e.data)) over (rows unbounded preceding) - octet_length(e.data) < o.byte_ceiling as fits
      from orders o
      cross join lateral (
        select * from (
          select
            q.ctid as location, q.delivery_id, q.subscription_id, q.event_id,
            q.attempts, q.granted_attempts, q.last_outcome, q.ordering_key
          from weave.queue q
          where not o.controlled
            and q.due is null
            and (q.tenant_id, q.environment_id, q.destination_id) = (o.tenant_id, o.environment_id, o.destination_id)
            and q.delivery_id > coalesce(o.after, '00000000-0000-0000-0000-000000000000')
          order by q.delivery_id
          limit o.wanted
          for update skip locked
        ) free
        union all
        select * from (
          select
            q.ctid, q.delivery_id, q.subscription_id, q.event_id,
            q.attempts, q.granted_attempts, q.last_outcome, q.ordering_key
          from weave.queue q
          -- Not `due is null`, which would draw the planner from the row's address to the ready index.
          where o.controlled and q.ctid = any ((o.admission).admitted) and num_nulls(q.due) = 1
          for update
        ) admitted
      ) q
      cross join lateral (
        select s.give_up_seconds, s.timeout_seconds from weave.subscriptions s
        where (s.tenant_id, s.id) = (o.tenant_id, q.subscription_id)
        limit 1
      ) s
      cross join lateral (
        select e.type, e.emitted_at, e.resource_id, e.environment_id is null as project_wide, e.data from weave.events e
        where (e.tenant_id, e.id) = (o.tenant_id, q.event_id)
        limit 1
      ) e
    ) locked
    where fits
  ), leased as (
    update weave.queue q
    set lease_token = p.token,
        leased_at = now(),
        due = clock_timestamp()
          + (p_lease_ms + greatest(0, p.timeout_seconds * 1000 - p_http_ms)) * interval '1 millisecond'
    -- An update copies the whole of each joined row, so `offset 0` keeps the event data out of it.
    from (select location, token, timeout_seconds from picked offset 0) p
    where q.ctid = p.location
    returning q.lease_token
  )
  select
    delivery_id, subscription_id, token, attempts, granted_attempts, last_outcome, give_up_in_ms,
    ordering_key is not null, event_id, type, round(1000 * date_part('epoch', emitted_at)), resource_id, project_wide,
    data, octet_length(data), null::json
  from picked
  -- A row rewritten since this statement began was locked, but the update cannot see it. A later claim takes it.
  -- `is true` keeps this a hashed lookup, where a join would be a nested loop.
  where (token in (select lease_token from leased)) is true
  union all
  select
    null, null, null, null, null, null, null, null, null, null, null, null, null, null, null,
    json_build_object(
      'routes', array(
        select (select r.route from weave.routes r where (r.tenant_id, r.subscription_id) = (p.tenant_id, p.subscription_id))
        from picked p
        group by p.tenant_id, p.subscription_id
      ),
      'waits', (select json_object_agg(destination_id, (admission).wait_ms) from orders where controlled)
    );
end $$;

-- Which of these leases are no longer held, and the authority of these subscriptions, as of now.
create function weave.recheck(
  p_tenants uuid[], p_environments uuid[], p_deliveries uuid[], p_tokens uuid[], p_subscriptions uuid[]
) returns table (lost_tokens uuid[], authorities json)
language plpgsql security definer as $$
begin
  return query
  select
    array(
      select l.token
      from unnest(p_tenants, p_environments, p_deliveries, p_tokens) as l (tenant_id, environment_id, delivery_id, token)
      where (
        select q.lease_token = l.token and q.due > clock_timestamp()
        from weave.queue q
        where (q.tenant_id, q.environment_id, q.delivery_id) = (l.tenant_id, l.environment_id, l.delivery_id)
      ) is not true
    ),
    (
      select json_object_agg(s.id, (
        select a.authority from weave.subscription_authority a
        where (a.tenant_id, a.subscription_id) = (s.tenant_id, s.id)
      ))
      from (select distinct * from unnest(p_tenants, p_subscriptions) as s (tenant_id, id)) s
    );
end $$;

create function weave.expired_leases(p_limit integer)
returns table (
  tenant_id uuid, environment_id uuid, destination_id uuid, delivery_id uuid, token uuid,
  attempts integer, granted_attempts integer, last_outcome text, give_up_in_ms float8, ordered boolean, retry jsonb
)
language plpgsql security definer as $$
begin
  return query
  select
    q.tenant_id, q.environment_id, q.destination_id, q.delivery_id, q.lease_token,
    q.attempts, q.granted_attempts, q.last_outcome,
    1000 * date_part('epoch', weave.give_up_at(q.delivery_id, s.give_up_seconds, (
      select f.pauses + (select c.pauses from weave.dispatch_control c where c.singleton)
      from weave.flows f
      where (f.tenant_id, f.environment_id, f.destination_id) = (q.tenant_id, q.environment_id, q.destination_id)
    )) - now()),
    q.ordering_key is not null,
    s.retry
  from weave.queue q
  cross join lateral (
    select * from weave.subscriptions s where (s.tenant_id, s.id) = (q.tenant_id, q.subscription_id) limit 1
  ) s
  where q.leased_at is not null and q.due <= now()
  order by q.due
  limit p_limit;
end $$;

create function weave.master_keys_in_use() returns setof text
language sql stable security definer set search_path = '' as $$
  select distinct key_id from weave.stored_secrets where coalesce(retires_at > now(), true)
$$;
