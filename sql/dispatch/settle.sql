-- Whether a change during the attempt, which passed over the leased delivery, means that it must not wait for
-- its retry: it is to be parked, or an edit may be the fix. A fixed schedule is cut short only for a new URL.
create or replace function weave.has_changed_under(q weave.queue) returns boolean
language plpgsql stable as $$
declare
  v_used uuid := coalesce(q.leased_revision_id, q.revision_id);
  s weave.subscriptions;
begin
  select * into s from weave.subscriptions where (tenant_id, environment_id, id) = (q.tenant_id, q.environment_id, q.subscription_id);
  if weave.is_shut(s, q.revision_id) then
    return true;
  elsif weave.revision_to_use(q.tenant_id, q.revision_id, s.revision_id) = v_used then
    return false;
  end if;
  return (
    select r.give_up_seconds is not null
      or r.url is distinct from (select used.url from weave.revisions used where (used.tenant_id, used.id) = (q.tenant_id, v_used))
    from weave.revisions r
    where (r.tenant_id, r.id) = (q.tenant_id, s.revision_id)
  );
end $$;

-- Applies core's decisions under the fence, and returns the tokens that it refused. An action is
-- delivered, requeue or park; an attempt is recorded wherever there is an outcome. With p_expired
-- the fence is turned round: only leases that have run out are settled.
-- p_signals must name the subscription of every ordered or parked delivery, to lock its flow.
create or replace function weave.settle(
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
  p_expired boolean,
  p_response_key_ids text[] default null,
  p_response_ciphertexts text[] default null
) returns setof uuid
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set plan_cache_mode = force_generic_plan set jit = off set join_collapse_limit = 1
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set enable_incremental_sort = off
set enable_hashjoin = off set enable_mergejoin = off
as $$
declare
  v_now timestamptz;
  v_special record;
  v_row weave.queue;
  v_n integer;
begin
  perform weave.apply_signals(p_signals);
  v_now := clock_timestamp();

  for v_special in
    with results as materialized (
      select
        r.*, q.location, q.leased_at, q.leased_revision_id, q.granted_attempts,
        q.attempts + (r.outcome is not null)::integer as attempts
      from unnest(
        p_tenants, p_environments, p_deliveries, p_tokens, p_actions, p_outcomes, p_http_statuses, p_durations_ms,
        p_provider_versions, p_reasons, p_delays_ms, p_codes, p_response_key_ids, p_response_ciphertexts
      ) as r (
        tenant_id, environment_id, delivery_id, token, action, outcome, http_status, duration_ms,
        provider_version, reason, delay_ms, code, response_key_id, response_ciphertext
      )
      left join lateral (
        select q.ctid as location, q.leased_at, q.leased_revision_id, q.attempts, q.granted_attempts
        from weave.queue q
        where (q.tenant_id, q.environment_id, q.delivery_id) = (r.tenant_id, r.environment_id, r.delivery_id)
          and q.lease_token = r.token
          and (q.due > v_now) <> p_expired
          and num_nulls(q.closed_at) = 1
        for update
      ) q on true
    ), recorded as (
      insert into weave.attempts (
        tenant_id, environment_id, delivery_id, id, started_at, finished_at, generation, granted_attempts,
        duration_ms, http_status, outcome, reason, provider_version, revision_id, response_key_id, response_ciphertext
      )
      select
        tenant_id, environment_id, delivery_id, token, leased_at, v_now, attempts, granted_attempts,
        duration_ms, http_status, outcome, reason, provider_version, leased_revision_id, response_key_id, response_ciphertext
      from results
      where location is not null and outcome is not null
    ), requeued as (
      update weave.queue q
      set due = case when r.delay_ms > 0 and not weave.has_changed_under(q) then v_now + r.delay_ms * interval '1 millisecond' end,
          -- The limit on attempts ends a delivery that loses every lease.
          lost_seconds = case
            when p_expired and q.attempts < 20
            then coalesce(q.lost_seconds, 0) + weave.counted_seconds(q.leased_at, v_now, (select weave.idle_time()))
            else q.lost_seconds
          end,
          dropped_attempts = case
            when r.outcome = 'ACK_UNKNOWN' and not p_expired then coalesce(q.dropped_attempts, 0) + 1
            else q.dropped_attempts
          end,
          leased_at = null,
          lease_token = null,
          leased_revision_id = null,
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
      v_n := array_position(p_tokens, v_special.refused);
      if not weave.settle_closed(
        p_tenants[v_n], p_environments[v_n], p_deliveries[v_n], p_tokens[v_n], p_outcomes[v_n], p_http_statuses[v_n],
        p_durations_ms[v_n], p_provider_versions[v_n], p_reasons[v_n], p_expired,
        p_response_key_ids[v_n], p_response_ciphertexts[v_n]
      ) then
        return next v_special.refused;
      end if;
      continue;
    end if;
    v_row := v_special.queued;
    v_row.attempts := v_special.attempts;
    if v_special.action = 'park' then
      perform weave.park(array[v_row], v_special.code);
    else
      perform weave.advance_key(
        v_row.tenant_id, v_row.subscription_id, v_row.ordering_key, v_row.attempts > 1 or v_row.unblocked_at is not null
      );
    end if;
  end loop;
end $$;
