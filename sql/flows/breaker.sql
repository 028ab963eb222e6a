-- What failures mean for a subscription. Dispatchers only report them; every rule is here.
--
--   failing    Five attempts in a row have failed, in any way. An acknowledgment ends it. It holds nothing back.
--   rejecting  The receiver responds, but five in a row have failed, now or in the last five seconds. New events
--              go ahead of the backlog.
--   open       Five in a row suggest that the receiver is down. Only probes go, until any other response.

create or replace function weave.suggests_down(p_status integer) returns boolean
language sql immutable
return p_status is null or p_status >= 500 or p_status in (408, 429);

create or replace function weave.has_failed_enough(p_in_a_row integer) returns boolean
language sql immutable
return p_in_a_row >= 5;

create or replace function weave.has_just_recovered(p_recovered_at timestamptz) returns boolean
language sql stable
return coalesce(p_recovered_at > now() - interval '5 seconds', false);

create or replace function weave.is_rejecting(f weave.flows) returns boolean
language sql stable as $$
  select f.silent_since is null and (weave.has_failed_enough(f.failures) or weave.has_just_recovered(f.recovered_at))
$$;

-- Half as long as the trouble has lasted, from a second to a minute.
create or replace function weave.probe_gap(p_since timestamptz) returns interval
language sql stable
return least(greatest((now() - p_since) / 2, '1 second'), '1 minute');

-- Whether a rejection is about its event, and not the receiver: the receiver has just acknowledged another
-- event, or has done so since it last gave this one the same response.
create or replace function weave.blames_event(f weave.flows, p_delivery uuid, p_status integer) returns boolean
language plpgsql stable as $$
begin
  if p_status is null or f.recovered_at is null then
    return false;
  end if;
  return weave.has_just_recovered(f.recovered_at) or (
    select a.http_status = p_status and a.finished_at <= f.recovered_at from weave.attempts a
    where (a.tenant_id, a.environment_id, a.delivery_id) = (f.tenant_id, f.environment_id, p_delivery)
    order by a.generation desc
    limit 1
  ) is true;
end $$;

create or replace function weave.after_acknowledgment(f weave.flows) returns weave.flows
language plpgsql stable as $$
begin
  if weave.has_failed_enough(f.failures) then
    f.recovered_at := now();
  end if;
  f.failures := 0;
  f.down_streak := 0;
  f.failing_since := null;
  f.silent_since := null;
  f.probe_at := null;
  return f;
end $$;

-- p_status is null if there was no response. A fixed schedule keeps its times, so p_may_hold is false for it.
create or replace function weave.after_failure(f weave.flows, p_delivery uuid, p_status integer, p_may_hold boolean)
returns weave.flows
language plpgsql stable as $$
declare
  v_counts boolean := not weave.blames_event(f, p_delivery, p_status);
begin
  f.failures := least(f.failures + 1, 1000000);
  f.silent_since := case when p_status is null then coalesce(f.silent_since, now()) end;
  if v_counts and weave.has_failed_enough(f.failures) then
    f.failing_since := coalesce(f.failing_since, now());
  end if;

  if not weave.suggests_down(p_status) then
    f.down_streak := 0;
    f.probe_at := null;
  elsif f.probe_at is not null then
    f.early_probe_at := least(f.early_probe_at, now() + weave.probe_gap(f.silent_since));
  elsif v_counts and p_may_hold then
    f.down_streak := least(f.down_streak + 1, 1000000);
    if weave.has_failed_enough(f.down_streak) then
      f.probe_at := now() + weave.probe_gap(now());
      f.early_probe_at := f.probe_at;
      f.early_probe_after := weave.first_new_id();
    end if;
  end if;
  return f;
end $$;

-- Locks each signalled flow, in key order, and applies what its attempts have shown.
create or replace function weave.apply_signals(p_signals json) returns void
language plpgsql as $$
declare
  v_signal record;
  v_failure record;
  v_current uuid;
  v_old weave.flows;
  f weave.flows;
begin
  for v_signal in
    select *
    from json_to_recordset(p_signals) as s (
      "tenantId" uuid, "environmentId" uuid, "subscriptionId" uuid, acknowledged boolean, failures json
    )
    order by 1, 2, 3
  loop
    select * into v_old from weave.flows
    where (tenant_id, environment_id, subscription_id)
        = (v_signal."tenantId", v_signal."environmentId", v_signal."subscriptionId")
    for no key update;
    f := case when v_signal.acknowledged then weave.after_acknowledgment(v_old) else v_old end;

    if v_signal.failures is not null then
      select revision_id into v_current from weave.subscriptions
      where (tenant_id, environment_id, id) = (f.tenant_id, f.environment_id, f.subscription_id);
      -- A late failure with settings that have since been replaced says nothing about the new ones.
      for v_failure in
        select *
        from json_to_recordset(v_signal.failures)
          as r ("deliveryId" uuid, "revisionId" uuid, status integer, reason text, "mayHold" boolean, gone boolean)
        where weave.revision_to_use(f.tenant_id, r."revisionId", v_current) = r."revisionId"
      loop
        f.failed_at := now();
        f.failed_status := v_failure.status;
        f.failed_reason := v_failure.reason;
        if not v_failure.gone then
          f := weave.after_failure(f, v_failure."deliveryId", v_failure.status, v_failure."mayHold");
        elsif f.pause_reason is null and v_failure."revisionId" = v_current then
          f.pauses := weave.with_pause(f.pauses, true);
          f.pause_reason := 'gone';
        end if;
      end loop;
    end if;

    if f is distinct from v_old then
      update weave.flows
      set (
        failures, down_streak, failed_at, failed_status, failed_reason, failing_since, silent_since, recovered_at,
        probe_at, early_probe_at, early_probe_after, pauses, pause_reason
      ) = (
        f.failures, f.down_streak, f.failed_at, f.failed_status, f.failed_reason, f.failing_since, f.silent_since, f.recovered_at,
        f.probe_at, f.early_probe_at, f.early_probe_after, f.pauses, f.pause_reason
      )
      where (tenant_id, environment_id, subscription_id) = (f.tenant_id, f.environment_id, f.subscription_id);
    end if;
  end loop;
end $$;

-- An open breaker sends two kinds of probe. Regular ones go round the backlog at growing intervals. But a 5xx for
-- every event so far may still be about those events, so a new one may go as an early probe: one a second while
-- the receiver responds at all, and otherwise no more often than the regular ones.

-- An event stays new for ten seconds, or until the next early probe if that is later.
create or replace function weave.first_new_id() returns uuid
language sql stable as $$
  select weave.place_in_time(now() - interval '10 seconds', '00000000-0000-0000-0000-000000000000')
$$;

create or replace function weave.breaker_holds(f weave.flows) returns boolean
language plpgsql stable as $$
begin
  if f.probe_at is null or f.probe_at <= now() then
    return false;
  elsif f.early_probe_at <= now() then
    return not exists (select from weave.newest_untried(f, f.early_probe_after, 1000));
  end if;
  return true;
end $$;

-- Chooses the probe that is due, if there is a delivery for it, and sets the time of the next.
create or replace function weave.take_probe(f weave.flows, s weave.subscriptions) returns weave.admission
language plpgsql as $$
declare
  v_is_regular boolean := f.probe_at <= now();
  v_was_midway boolean := v_is_regular and f.last_probe_id is not null;
  v_candidates tid[];
  v_probe tid;
begin
  if v_is_regular then
    v_candidates := array(select location from weave.oldest_ready(f, f.last_probe_id, 1 + weave.lookahead(f)));
  else
    select locations, first_type into v_candidates, f.last_type from weave.most_promising(f, f.early_probe_after, 1000);
  end if;
  v_probe := (weave.block_followers(f, s, v_candidates))[1];

  if v_is_regular then
    -- Each takes the delivery after the last, so that one bad event cannot keep the breaker open.
    f.last_probe_id := (select delivery_id from weave.queue where ctid = v_probe);
  end if;
  if v_probe is not null then
    f.probe_at := greatest(f.probe_at, now() + weave.probe_gap(case when v_is_regular then f.failing_since end));
    f.early_probe_at := now() + weave.probe_gap(f.silent_since);
    f.early_probe_after := case when v_is_regular then f.early_probe_after else weave.first_new_id() end;
  end if;
  update weave.flows
  set (probe_at, last_probe_id, early_probe_at, early_probe_after, last_type)
    = (f.probe_at, f.last_probe_id, f.early_probe_at, f.early_probe_after, f.last_type)
  where (tenant_id, environment_id, subscription_id) = (f.tenant_id, f.environment_id, f.subscription_id);

  return (
    array_remove(array[v_probe], null),
    case when v_probe is null and (v_was_midway or cardinality(v_candidates) > 0) then 0::float8 end
  );
end $$;

-- Locks these deliveries' flows. A person asked for their attempts, so an open breaker is closed. A lone
-- delivery becomes its next probe instead, since an older backlog would go first and open it again.
create or replace function weave.pass_breakers(p_tenant uuid, p_deliveries uuid[]) returns void
language plpgsql as $$
declare
  v_flow weave.flows;
begin
  for v_flow in select * from weave.lock_flows_of(p_tenant, p_deliveries) loop
    update weave.flows
    set probe_at = case when cardinality(p_deliveries) = 1 then now() end,
        -- A probe takes the delivery after this id, and only random digits end a real one.
        last_probe_id = overlay(p_deliveries[1]::text placing '000000000000' from 25)::uuid
    where (tenant_id, environment_id, subscription_id) = (p_tenant, v_flow.environment_id, v_flow.subscription_id)
      and probe_at is not null;
  end loop;
end $$;
