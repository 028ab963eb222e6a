-- A delivery is given up on after so much time in which it could have been tried. These do not count: a pause,
-- an outage of all dispatchers, the wait behind an ordering key, and a lease that nobody settled.

-- When nothing could be sent at all. Dispatchers call weave.attend every second, so a longer silence is an
-- outage even before one of them has recorded it.
create or replace function weave.idle_time() returns tstzmultirange
language plpgsql stable as $$
begin
  return (
    select pauses + outages + case
      when attended_at < now() - interval '3 seconds' then tstzmultirange(tstzrange(attended_at, now()))
      else '{}'
    end
    from weave.dispatch_control
    where singleton
  );
end $$;

-- Notes that a dispatcher is at work. One that has just started takes any silence before it for an outage.
create or replace function weave.attend(p_starting boolean) returns void
language sql as $$
  update weave.dispatch_control
  set attended_at = now(),
      outages = case
        when p_starting or attended_at < now() - interval '3 seconds'
        then weave.condensed(outages + tstzmultirange(tstzrange(attended_at, now())))
        else outages
      end
  where singleton and attended_at < now()
$$;

-- Keeps the record to 32 periods, by moving one later until it joins the next. Their total stays the same, so
-- no delivery loses time, and only one made in between gains any. The period is chosen to keep that gain small.
create or replace function weave.condensed(p_periods tstzmultirange) returns tstzmultirange
language sql stable as $$
  with periods as (
    select period, upper(period) - lower(period) as length, lead(lower(period)) over (order by period) as next_start
    from unnest(p_periods) as period
  )
  select coalesce((
    select p_periods - tstzmultirange(period) + tstzmultirange(tstzrange(
      next_start - make_interval(secs => date_part('epoch', length)), next_start
    ))
    from periods
    where next_start is not null and (select count(*) from periods) > 32
    order by least(length, next_start - upper(period))
    limit 1
  ), p_periods)
$$;

-- The seconds from p_from to p_until, without the idle ones.
create or replace function weave.counted_seconds(p_from timestamptz, p_until timestamptz, p_idle tstzmultirange)
returns float8
language plpgsql immutable strict as $$
begin
  return date_part('epoch', p_until - p_from) - coalesce((
    select date_part('epoch', sum(upper(period) - lower(period)))
    from unnest(p_idle * tstzmultirange(tstzrange(least(p_from, p_until), p_until))) as period
  ), 0);
end $$;

-- The time that a queued delivery has left under a revision's policy. Null without a give-up point, and for an
-- attempt that a person asked for. While more is left than the longest wait between retries, the exact figure
-- decides nothing, so that wait is returned instead.
create or replace function weave.seconds_to_give_up(
  q weave.queue, r weave.revisions, p_unordered_at timestamptz, p_idle tstzmultirange
) returns float8
language sql stable as $$
  select case
    when r.give_up_seconds is null or q.granted_attempts is not null then null
    when r.give_up_seconds - date_part('epoch', now() - weave.id_time(q.delivery_id)) > (r.retry -> 'ceiling_seconds')::float8
    then (r.retry -> 'ceiling_seconds')::float8
    else r.give_up_seconds + coalesce(q.lost_seconds, 0) - weave.counted_seconds(
      greatest(weave.id_time(q.delivery_id), q.unblocked_at, case when q.ordering_key is not null then p_unordered_at end),
      now(),
      p_idle
    )
  end
$$;

-- Parks a delivery whose time is up, and whose row the caller holds. Returns the incident's code, or null if
-- its flow is busy: waiting for that while holding a row could deadlock.
create or replace function weave.give_up(p_location tid) returns text
language plpgsql as $$
declare
  v_row weave.queue;
  v_code text;
begin
  select * into v_row from weave.queue where ctid = p_location;
  perform from weave.flows
  where (tenant_id, environment_id, subscription_id) = (v_row.tenant_id, v_row.environment_id, v_row.subscription_id)
  for no key update skip locked;
  if not found then
    return null;
  end if;
  v_code := coalesce(v_row.last_outcome, 'DELIVERY_EXPIRED');
  delete from weave.queue where ctid = p_location;
  perform weave.park(array[v_row], v_code);
  return v_code;
end $$;
