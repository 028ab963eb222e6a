-- A claim stamps each row with a random token and an expiry by the database's clock. Only the token's holder
-- can settle the row, and only before the expiry; after it, any dispatcher records ACK_UNKNOWN. SQL reports
-- facts here, and core decides what follows from them.

-- Leases up to p_wanted[i] deliveries of each subscription, from after p_after[i]. A subscription's rows are
-- taken only while the event data taken before them, in this call, is under its byte ceiling.
-- Returns a row for each lease, then one whose `report` holds their revisions and the waits from weave.admit.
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
  delivery_id uuid, revision_id uuid, token uuid, attempts integer, granted_attempts integer,
  last_outcome text, give_up_in_ms float8, ordered boolean,
  event_id uuid, event_type text, emitted_at_ms float8, resource_id uuid, project_wide boolean, data text,
  bytes integer, report json
)
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set plan_cache_mode = force_generic_plan set jit = off set join_collapse_limit = 1
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set enable_incremental_sort = off
set enable_hashjoin = off set enable_mergejoin = off
as $$
#variable_conflict use_column
declare
  v_all_pauses tstzmultirange := (select pauses from weave.dispatch_control where singleton);
begin
  if upper_inf(v_all_pauses) then
    return;
  end if;

  return query
  with orders as materialized (
    select o.*, s.current_id, f.pauses, f.controlled, case
      when f.controlled then weave.admit(o.tenant_id, o.environment_id, o.subscription_id, o.wanted, f.pauses)
    end as admission
    from unnest(p_tenants, p_environments, p_subscriptions, p_wanted, p_after, p_byte_ceilings)
      as o (tenant_id, environment_id, subscription_id, wanted, after, byte_ceiling)
    cross join lateral (
      select
        f.pauses + v_all_pauses as pauses,
        f.ever_ordered or num_nonnulls(f.pause_reason, f.probe_at, f.rate_limit_per_second) > 0 as controlled
      from weave.flows f
      where (f.tenant_id, f.environment_id, f.subscription_id) = (o.tenant_id, o.environment_id, o.subscription_id)
      limit 1
    ) f
    cross join lateral (
      select s.revision_id as current_id from weave.subscriptions s
      where (s.tenant_id, s.environment_id, s.id) = (o.tenant_id, o.environment_id, o.subscription_id)
      limit 1
    ) s
  ), picked as materialized (
    select *, gen_random_uuid() as token
    from (
      select
        o.tenant_id, q.*, e.*, r.revision_id, r.timeout_seconds,
        1000 * date_part('epoch', weave.give_up_at(q.delivery_id, r.give_up_seconds, o.pauses) - now()) as give_up_in_ms,
        sum(octet_length(e.data)) over (rows unbounded preceding) - octet_length(e.data) < o.byte_ceiling as fits
      from orders o
      cross join lateral (
        select * from (
          select
            q.ctid as location, q.delivery_id, q.revision_id as matched_id, q.event_id,
            q.attempts, q.granted_attempts, q.last_outcome, q.ordering_key
          from weave.queue q
          where not o.controlled
            and q.due is null
            and (q.tenant_id, q.environment_id, q.subscription_id) = (o.tenant_id, o.environment_id, o.subscription_id)
            and q.delivery_id > coalesce(o.after, '00000000-0000-0000-0000-000000000000')
          order by q.delivery_id
          limit o.wanted
          for update skip locked
        ) free
        union all
        select * from (
          select
            q.ctid, q.delivery_id, q.revision_id, q.event_id,
            q.attempts, q.granted_attempts, q.last_outcome, q.ordering_key
          from weave.queue q
          -- Not `due is null`, which would draw the planner from the row's address to the ready index.
          where o.controlled and q.ctid = any ((o.admission).admitted) and num_nulls(q.due) = 1
          for update
        ) admitted
      ) q
      cross join lateral (
        select r.id as revision_id, r.give_up_seconds, r.timeout_seconds from weave.revisions r
        where (r.tenant_id, r.id) = (o.tenant_id, weave.revision_to_use(o.tenant_id, q.matched_id, o.current_id))
        limit 1
      ) r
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
        leased_revision_id = nullif(p.revision_id, q.revision_id),
        due = clock_timestamp()
          + (p_lease_ms + greatest(0, p.timeout_seconds * 1000 - p_http_ms)) * interval '1 millisecond'
    -- An update copies the whole of each joined row, so `offset 0` keeps the event data out of it.
    from (select location, token, revision_id, timeout_seconds from picked offset 0) p
    where q.ctid = p.location
    returning q.lease_token
  )
  select
    delivery_id, revision_id, token, attempts, granted_attempts, last_outcome, give_up_in_ms,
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
      'revisions', array(
        select (select r.terms from weave.sending_terms r where (r.tenant_id, r.revision_id) = (p.tenant_id, p.revision_id))
        from picked p
        group by p.tenant_id, p.revision_id
      ),
      'waits', (select json_object_agg(subscription_id, (admission).wait_ms) from orders where controlled)
    );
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
      select json_object_agg(s.id, (
        select a.authority from weave.revision_authority a
        where (a.tenant_id, a.revision_id) = (s.tenant_id, s.id)
      ))
      from (select distinct * from unnest(p_tenants, p_revisions) as s (tenant_id, id)) s
    );
end $$;
