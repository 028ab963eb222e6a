-- Whether a subscription's deliveries must pass weave.admit. The others are claimed oldest first, with no lock.
create or replace function weave.is_controlled(f weave.flows) returns boolean
language sql stable as $$
  select f.ever_ordered
    or num_nonnulls(f.pause_reason, f.probe_at, f.rate_limit_per_second) > 0
    or weave.is_rejecting(f)
$$;

-- How many more deliveries to examine than are wanted, since some may turn out to be blocked.
create or replace function weave.lookahead(f weave.flows) returns integer
language sql immutable as $$
  select case when f.ever_ordered then 64 else 0 end
$$;

-- Chooses what a subscription may send now: its pause, breaker, rate limit and order all apply here, under the
-- flow's row lock. Also returns when to ask again, or null to leave that to the survey.
create or replace function weave.admit(
  p_tenant uuid, p_environment uuid, p_subscription uuid, p_wanted integer, p_idle tstzmultirange
) returns weave.admission
language plpgsql as $$
declare
  f weave.flows;
  s weave.subscriptions;
  v_now timestamptz;
  v_permitted integer;
  v_examined integer;
  v_candidates tid[];
  v_type text;
  v_admission weave.admission;
begin
  select * into f from weave.flows
  where (tenant_id, environment_id, subscription_id) = (p_tenant, p_environment, p_subscription)
  for no key update skip locked;
  if not found then
    return (null::tid[], 2::float8);
  end if;
  select * into s from weave.subscriptions where (tenant_id, environment_id, id) = (p_tenant, p_environment, p_subscription);
  if not s.active and weave.has_stragglers(f) then
    update weave.flows set tidy_at = now()
    where (tenant_id, environment_id, subscription_id) = (p_tenant, p_environment, p_subscription);
  end if;
  if f.pause_reason is not null then
    return null;
  end if;

  -- The claim parks deliveries whose time is up, so they need wait for no probe and use no allowance.
  if num_nonnulls(f.probe_at, f.rate_limit_per_second) > 0 then
    v_candidates := array(
      select q.location
      from weave.oldest_ready(f, null, case when f.probe_at is null then p_wanted else 64 end) q
      where (
        select weave.seconds_to_give_up(q.delivery, r, f.unordered_at, p_idle) from weave.revisions r
        where (r.tenant_id, r.id) = (p_tenant, weave.revision_to_use(p_tenant, (q.delivery).revision_id, s.revision_id))
      ) <= 0
    );
    if cardinality(v_candidates) > 0 then
      return (weave.block_followers(f, s, v_candidates), 0::float8);
    end if;
  end if;

  v_now := clock_timestamp();
  v_permitted := least(p_wanted, floor(weave.rate_allowance(f, v_now)));
  if v_permitted < 1 then
    return (null::tid[], weave.rate_wait_ms(f, v_now));
  elsif f.probe_at is not null then
    if weave.breaker_holds(f) then
      return null;
    end if;
    v_admission := weave.take_probe(f, s);
  else
    v_examined := v_permitted + weave.lookahead(f);
    -- What the receiver accepts must not wait behind all that it rejects. One claim in four serves the oldest.
    if weave.is_rejecting(f) and random() < 0.75 then
      select locations[:v_examined], first_type into v_candidates, v_type from weave.most_promising(f, null, 128);
    end if;
    v_candidates := v_candidates || array(
      select location from weave.oldest_ready(f, null, v_examined) where location <> all (coalesce(v_candidates, '{}'))
    );
    v_admission.admitted := (weave.block_followers(f, s, v_candidates))[:v_permitted];
    if cardinality(v_candidates) >= v_examined or cardinality(v_admission.admitted) = v_permitted then
      v_admission.wait_ms := 0;
    end if;
  end if;

  if num_nonnulls(f.rate_limit_per_second, v_type) > 0 then
    update weave.flows
    set rate_spent_until = coalesce(
          weave.rate_spent_until(f, v_now) + make_interval(secs => cardinality(v_admission.admitted) / rate_limit_per_second),
          rate_spent_until
        ),
        last_type = coalesce(v_type, last_type)
    where (tenant_id, environment_id, subscription_id) = (p_tenant, p_environment, p_subscription);
  end if;
  return v_admission;
end $$;
