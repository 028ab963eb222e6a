-- Recording what came of leases, and what that says about their destinations.

-- Emits an operational event about a destination, if its tenant has chosen where to receive them.
create function weave.announce(p_tenant uuid, p_environment uuid, p_destination uuid, p_type text, p_cause text)
returns void
language sql as $$
  select weave.append_events(
    p_tenant, array[inbox.project_id], array[inbox.id], array[p_type],
    array[row_to_json(subject)::text]
  )
  from weave.tenants t
  cross join lateral (select * from weave.environments e where e.id = t.operations_environment_id limit 1) inbox
  cross join lateral (
    select
      d.name as subscription, d.subscription_id, p.name as project, d.project_id,
      e.name as environment, d.environment_id, p_cause as cause
    from weave.destinations d
    join weave.environments e on (e.tenant_id, e.project_id, e.id) = (d.tenant_id, d.project_id, d.environment_id)
    join weave.projects p on (p.tenant_id, p.id) = (d.tenant_id, d.project_id)
    where (d.tenant_id, d.environment_id, d.id) = (p_tenant, p_environment, p_destination) and e.deleted_at is null
  ) subject
  where t.id = p_tenant and inbox.tenant_id = t.id and inbox.deleted_at is null
$$;

create function weave.announce_flow_change() returns trigger
language plpgsql security definer set search_path = '' as $$
begin
  if (old.failing_since is null) <> (new.failing_since is null) then
    perform weave.announce(
      new.tenant_id, new.environment_id, new.destination_id,
      case when new.failing_since is null then 'weave.destination.recovered' else 'weave.destination.failing' end, null
    );
  end if;
  if old.pause_reason is null and new.pause_reason is not null then
    perform weave.announce(
      new.tenant_id, new.environment_id, new.destination_id, 'weave.destination.paused', new.pause_reason
    );
  end if;
  return null;
end $$;

create trigger announce after update on weave.flows
  for each row
  when ((old.failing_since, old.pause_reason) is distinct from (new.failing_since, new.pause_reason))
  execute function weave.announce_flow_change();

-- Locks each signalled flow, in key order, and moves its breaker. Five failures in a row make a
-- destination failing; one acknowledgment ends that.
create function weave.apply_signals(p_signals json) returns void
language plpgsql as $$
declare
  v_signal record;
  v_old weave.flows;
  v_new weave.flows;
begin
  for v_signal in
    select *
    from json_to_recordset(p_signals) as s (
      "tenantId" uuid, "environmentId" uuid, "destinationId" uuid,
      acknowledged boolean, failures integer, "mayBreak" boolean, "goneSubscriptionId" uuid
    )
    order by 1, 2, 3
  loop
    select * into v_old from weave.flows
    where (tenant_id, environment_id, destination_id)
        = (v_signal."tenantId", v_signal."environmentId", v_signal."destinationId")
    for no key update;
    v_new := v_old;

    if v_signal.acknowledged then
      v_new.failures := 0;
      v_new.failing_since := null;
      v_new.probe_at := null;
    end if;
    v_new.failures := least(v_new.failures + v_signal.failures, 1000000);
    if v_signal.failures > 0 and v_new.failures >= 5 then
      v_new.failing_since := coalesce(v_new.failing_since, now());
      if v_signal."mayBreak" then
        v_new.probe_at := coalesce(v_new.probe_at, now() + interval '1 second');
      end if;
    end if;

    -- A late 410 from a URL that has since been replaced says nothing about the new one.
    if v_old.pause_reason is null and v_signal."goneSubscriptionId" is not null then
      if v_signal."goneSubscriptionId" = (
        select subscription_id from weave.destinations
        where (tenant_id, environment_id, id) = (v_old.tenant_id, v_old.environment_id, v_old.destination_id)
      ) then
        v_new.pauses := weave.with_pause(v_old.pauses, true);
        v_new.pause_reason := 'gone';
      end if;
    end if;

    if v_new is distinct from v_old then
      update weave.flows
      set (failures, failing_since, probe_at, pauses, pause_reason)
        = (v_new.failures, v_new.failing_since, v_new.probe_at, v_new.pauses, v_new.pause_reason)
      where (tenant_id, environment_id, destination_id) = (v_old.tenant_id, v_old.environment_id, v_old.destination_id);
    end if;
  end loop;
end $$;

-- Parks a delivery that has just left the queue. One whose URL was replaced moves to the current
-- revision, and its incident is closed at once.
create function weave.park(p_row weave.queue, p_code text, p_moving boolean) returns void
language plpgsql as $$
declare
  v_delivery weave.deliveries;
  v_moved boolean := false;
begin
  select * into v_delivery from weave.deliveries where (tenant_id, id) = (p_row.tenant_id, p_row.delivery_id);

  if p_moving then
    perform weave.redirect_deliveries(p_row.tenant_id, array[p_row.delivery_id]);
    select exists (
      select from weave.deliveries moved
      where (moved.tenant_id, moved.event_id, moved.subscription_id) = (d.tenant_id, p_row.event_id, d.subscription_id)
        and moved.id <> p_row.delivery_id
    ) into v_moved
    from weave.destinations d
    where (d.tenant_id, d.environment_id, d.id) = (p_row.tenant_id, p_row.environment_id, p_row.destination_id);
  end if;

  if not v_moved then
    insert into weave.audit_records
      (tenant_id, project_id, environment_id, principal_id, actor, action, resource_id, details)
    select
      s.tenant_id, s.project_id, s.environment_id, s.principal_id, 'outbox-dispatcher', 'delivery.incident',
      p_row.delivery_id, jsonb_build_object('code', p_code, 'subscription_id', s.id, 'attempts', p_row.attempts)
    from weave.subscriptions s
    where (s.tenant_id, s.id) = (p_row.tenant_id, p_row.subscription_id);

    -- Only the first open incident is news, and an operational event never causes another.
    if v_delivery.event_type not like 'weave.%' and (
      select i.delivery_id from weave.incidents i
      where (i.tenant_id, i.destination_id) = (p_row.tenant_id, p_row.destination_id) and i.closed_at is null
      order by i.delivery_id
      limit 1
    ) is null then
      perform weave.announce(
        p_row.tenant_id, p_row.environment_id, p_row.destination_id, 'weave.destination.parked', p_code
      );
    end if;
  end if;

  insert into weave.incidents (
    tenant_id, environment_id, delivery_id, destination_id, subscription_id, parked_at, closed_at,
    attempts, granted_attempts, code, ordering_key, sequence
  ) values (
    p_row.tenant_id, p_row.environment_id, p_row.delivery_id, p_row.destination_id, p_row.subscription_id,
    now(), case when v_moved then now() end,
    p_row.attempts, p_row.granted_attempts, p_code, p_row.ordering_key, p_row.sequence
  );
end $$;

-- Applies core's decisions under the fence, and answers the tokens that it refused. An action is
-- delivered, requeue, park or move; an attempt is recorded wherever there is an outcome. With p_expired
-- the fence is turned round: only leases that have run out are settled.
-- p_signals must name the destination of every ordered, parked or moved delivery, to lock its flow.
create function weave.settle(
  p_tenants uuid[],
  p_environments uuid[],
  p_deliveries uuid[],
  p_tokens uuid[],
  p_actions text[],
  p_outcomes text[],
  p_http_statuses integer[],
  p_durations_ms integer[],
  p_provider_versions text[],
  p_reasons text[],
  p_delays_ms float8[],
  p_codes text[],
  p_signals json,
  p_expired boolean
) returns setof uuid
language plpgsql security definer as $$
declare
  v_now timestamptz;
  v_special record;
  v_row weave.queue;
begin
  perform weave.apply_signals(p_signals);
  v_now := clock_timestamp();

  for v_special in
    with results as materialized (
      select r.*, q.location, q.leased_at, q.attempts + (r.outcome is not null)::integer as attempts, q.granted_attempts
      from unnest(
        p_tenants, p_environments, p_deliveries, p_tokens, p_actions, p_outcomes, p_http_statuses, p_durations_ms,
        p_provider_versions, p_reasons, p_delays_ms, p_codes
      ) as r (
        tenant_id, environment_id, delivery_id, token, action, outcome, http_status, duration_ms,
        provider_version, reason, delay_ms, code
      )
      left join lateral (
        select q.ctid as location, q.leased_at, q.attempts, q.granted_attempts
        from weave.queue q
        where (q.tenant_id, q.environment_id, q.delivery_id) = (r.tenant_id, r.environment_id, r.delivery_id)
          and q.lease_token = r.token
          and (q.due > v_now) <> p_expired
        for update
      ) q on true
    ), recorded as (
      insert into weave.attempts (
        tenant_id, environment_id, delivery_id, id, started_at, finished_at, generation, granted_attempts,
        duration_ms, http_status, outcome, reason, provider_version
      )
      select
        tenant_id, environment_id, delivery_id, token, leased_at, v_now, attempts, granted_attempts,
        duration_ms, http_status, outcome, reason, provider_version
      from results
      where location is not null and outcome is not null
    ), requeued as (
      update weave.queue q
      set due = case when r.delay_ms > 0 then v_now + r.delay_ms * interval '1 millisecond' end,
          leased_at = null,
          lease_token = null,
          attempts = r.attempts,
          last_outcome = coalesce(r.outcome, q.last_outcome)
      from results r
      where q.ctid = r.location and r.action = 'requeue'
    ), finished as (
      delete from weave.queue q
      using results r
      where q.ctid = r.location and r.action <> 'requeue'
      returning
        r.action, r.code, r.attempts,
        case when r.action <> 'delivered' or q.ordering_key is not null then q end as queued
    )
    select null::uuid as refused, action, code, attempts, queued from finished where num_nonnulls(queued) = 1
    union all
    select token, null, null, null, null from results where location is null
  loop
    if v_special.refused is not null then
      return next v_special.refused;
      continue;
    end if;
    v_row := v_special.queued;
    v_row.attempts := v_special.attempts;
    if v_special.action <> 'delivered' then
      perform weave.park(v_row, v_special.code, v_special.action = 'move');
    end if;
    if v_row.ordering_key is not null and v_special.action <> 'park' then
      perform weave.unblock_key(v_row.tenant_id, v_row.destination_id, v_row.ordering_key);
    end if;
  end loop;
end $$;

create function weave.add_tallies(
  p_tenants uuid[], p_environments uuid[], p_destinations uuid[],
  p_acknowledged integer[], p_failed integer[], p_durations_ms bigint[]
) returns void
language sql security definer set search_path = '' as $$
  insert into weave.attempt_tallies as t
    (tenant_id, environment_id, destination_id, acknowledged, failed, total_duration_ms, minute)
  select *, date_trunc('minute', now())
  from unnest(p_tenants, p_environments, p_destinations, p_acknowledged, p_failed, p_durations_ms)
  order by 1, 2, 3
  on conflict (tenant_id, environment_id, destination_id, minute) do update
  set acknowledged = t.acknowledged + excluded.acknowledged,
      failed = t.failed + excluded.failed,
      total_duration_ms = t.total_duration_ms + excluded.total_duration_ms
$$;

create function weave.prune_tallies(p_days integer) returns void
language sql security definer set search_path = '' as $$
  delete from weave.attempt_tallies
  where ctid = any (array(
    select ctid from weave.attempt_tallies where minute < now() - make_interval(days => p_days) for update skip locked
  ))
$$;

-- The queue swings between empty and millions of rows faster than statistics follow, and a plan cached
-- while it was small is ruinous once it is large. So the dispatcher's statements get one plan: index
-- probes, joined in the order written.
do $$
declare
  v_function text;
begin
  foreach v_function in array array['next_turns', 'wake_timers', 'claim', 'recheck', 'expired_leases', 'settle'] loop
    execute format($f$
      alter function weave.%I
        set search_path = '' set plan_cache_mode = force_generic_plan set jit = off set join_collapse_limit = 1
        set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set enable_incremental_sort = off
        set enable_hashjoin = off set enable_mergejoin = off
    $f$, v_function);
  end loop;
end $$;
