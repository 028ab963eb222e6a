-- A claim stamps each row with a random token and an expiry by the database's clock. Only the token's holder
-- can settle the row, and only before the expiry; after it, any dispatcher records ACK_UNKNOWN. SQL reports
-- facts here, and core decides what follows from them. "Plans" in docs/architecture.md explains the odd spellings.

-- Takes up to p_wanted[i] deliveries of each subscription, from after p_after[i]. It parks those whose time is
-- up, and leases the others while the event data taken before them, in this call, is under their byte ceiling.
-- Returns each turn joined to its deliveries: a leased one has a token, and a parked one a code. A turn that
-- took none is returned only if it has a wait. One lease of each revision carries the revision's terms.
create or replace function weave.claim(
  p_tenants uuid[],
  p_environments uuid[],
  p_subscriptions uuid[],
  p_wanted integer[],
  p_after uuid[],
  p_byte_ceilings integer[],
  p_lease_ms integer,
  p_http_ms integer
) returns table (
  turn integer, wait_ms float8, delivery_id uuid, event_id uuid, parked_code text,
  token uuid, revision_id uuid, terms json, attempts integer, dropped_attempts integer, granted_attempts integer,
  last_outcome text, give_up_in_ms float8, ordered boolean,
  event_type text, emitted_at_ms float8, resource_id uuid, project_wide boolean, traceparent text,
  data text, bytes integer
)
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set plan_cache_mode = force_generic_plan set jit = off set join_collapse_limit = 1
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set enable_incremental_sort = off
set enable_hashjoin = off set enable_mergejoin = off
as $$
#variable_conflict use_column
declare
  v_idle tstzmultirange := weave.idle_time();
begin
  if upper_inf(v_idle) then
    return;
  end if;

  return query
  with turns as materialized (
    select t.*, s.current_id, f.*, case
      when f.controlled then weave.admit(t.tenant_id, t.environment_id, t.subscription_id, t.wanted, f.idle)
    end as admission
    from unnest(p_tenants, p_environments, p_subscriptions, p_wanted, p_after, p_byte_ceilings) with ordinality
      as t (tenant_id, environment_id, subscription_id, wanted, after, byte_ceiling, n)
    cross join lateral (
      select f.pauses + v_idle as idle, f.unordered_at, weave.is_controlled(f) as controlled
      from weave.flows f
      where (f.tenant_id, f.environment_id, f.subscription_id) = (t.tenant_id, t.environment_id, t.subscription_id)
      limit 1
    ) f
    cross join lateral (
      select s.revision_id as current_id from weave.subscriptions s
      where (s.tenant_id, s.environment_id, s.id) = (t.tenant_id, t.environment_id, t.subscription_id)
      limit 1
    ) s
  ), picked as materialized (
    select
      *,
      case when data is not null then gen_random_uuid() end as token,
      case when seconds_left <= 0 then weave.give_up(location) end as parked_code
    from (
      select
        t.n, t.tenant_id, (t.admission).wait_ms, q.*, e.*,
        sum(octet_length(e.data)) over (rows unbounded preceding) - octet_length(e.data) < t.byte_ceiling as fits
      from turns t
      left join lateral (
        select
          location, (q).delivery_id, (q).event_id, (q).attempts, (q).dropped_attempts, (q).granted_attempts,
          (q).last_outcome, (q).ordering_key is not null as ordered, r.*
        from (
          select * from (
            select q.ctid as location, q from weave.queue q
            where not t.controlled
              and q.due is null
              and (q.tenant_id, q.environment_id, q.subscription_id) = (t.tenant_id, t.environment_id, t.subscription_id)
              and q.delivery_id > coalesce(t.after, '00000000-0000-0000-0000-000000000000')
            order by q.delivery_id
            limit t.wanted
            for update skip locked
          ) free
          union all
          select * from (
            select q.ctid, q from weave.queue q
            where t.controlled and q.ctid = any ((t.admission).admitted) and num_nulls(q.due) = 1
            for update
          ) admitted
        ) locked
        cross join lateral (
          select r.id as revision_id, r.timeout_seconds, weave.seconds_to_give_up(q, r, t.unordered_at, t.idle) as seconds_left
          from weave.revisions r
          where (r.tenant_id, r.id) = (t.tenant_id, weave.revision_to_use(t.tenant_id, (q).revision_id, t.current_id))
          limit 1
        ) r
      ) q on true
      left join lateral (
        select e.type, e.emitted_at, e.resource_id, e.environment_id is null as project_wide, e.traceparent, e.data
        from weave.events e
        where (e.tenant_id, e.id) = (t.tenant_id, q.event_id) and coalesce(q.seconds_left > 0, true)
        limit 1
      ) e on true
    ) examined
    where fits is not false
  ), leased as (
    update weave.queue q
    set lease_token = p.token,
        leased_at = now(),
        leased_revision_id = nullif(p.revision_id, q.revision_id),
        due = clock_timestamp()
          + (p_lease_ms + greatest(0, p.timeout_seconds * 1000 - p_http_ms)) * interval '1 millisecond'
    from (select location, token, revision_id, timeout_seconds from picked where token is not null offset 0) p
    where q.ctid = p.location
    returning p.token, p.revision_id
  )
  select
    n::integer, case when parked_code is not null then 0 else wait_ms end, delivery_id, event_id, parked_code,
    token, revision_id,
    case when token in (select (array_agg(l.token))[1] from leased l group by l.revision_id) then (
      select r.terms from weave.sending_terms r where (r.tenant_id, r.revision_id) = (p.tenant_id, p.revision_id)
    ) end,
    attempts, dropped_attempts, granted_attempts, last_outcome, 1000 * seconds_left, ordered,
    type, round(1000 * date_part('epoch', emitted_at)), resource_id, project_wide, traceparent, data, octet_length(data)
  from picked p
  where case
    when token is null then num_nonnulls(parked_code, wait_ms) > 0
    -- A row rewritten since this statement began was locked, but the update cannot see it. A later claim takes it.
    else token in (select l.token from leased l)
  end;
end $$;

-- Which of these leases are no longer held, and the authority of these revisions, as of now.
create or replace function weave.recheck(
  p_tenants uuid[], p_environments uuid[], p_deliveries uuid[], p_tokens uuid[], p_revisions uuid[]
) returns table (lost_tokens uuid[], authorities json)
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set plan_cache_mode = force_generic_plan set jit = off set join_collapse_limit = 1
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set enable_incremental_sort = off
set enable_hashjoin = off set enable_mergejoin = off
as $$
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
      select json_object_agg(r.id, (
        select a.authority from weave.revision_authority a
        where (a.tenant_id, a.revision_id) = (r.tenant_id, r.id)
      ))
      from (select distinct * from unnest(p_tenants, p_revisions) as r (tenant_id, id)) r
    );
end $$;
