-- The instant up to which the allowance is spent. An idle subscription saves up one send, or 50 ms of its rate
-- if that is more.
create or replace function weave.rate_spent_until(f weave.flows, p_now timestamptz) returns timestamptz
language sql stable as $$
  select greatest(f.rate_spent_until, p_now - make_interval(secs => greatest(0.05, 1.001 / f.rate_limit_per_second)))
$$;

-- How many sends the rate limit allows now, with a fraction. Null without a limit.
create or replace function weave.rate_allowance(f weave.flows, p_now timestamptz) returns float8
language sql stable as $$
  select date_part('epoch', p_now - weave.rate_spent_until(f, p_now)) * f.rate_limit_per_second
$$;

-- How long until it allows one.
create or replace function weave.rate_wait_ms(f weave.flows, p_now timestamptz) returns float8
language sql stable as $$
  select case
    when f.rate_limit_per_second is null then 0
    else greatest(0, 1000 * (1 - weave.rate_allowance(f, p_now)) / f.rate_limit_per_second)
  end
$$;
