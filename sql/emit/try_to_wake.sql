-- Tells dispatchers, when this transaction commits, which subscriptions have gained work. With too many to name,
-- they search. NOTIFY holds a lock through commit, so only one transaction at a time does this. A frozen listener
-- lets the server's queue of notifications fill up, and a full queue would fail the commit.
create or replace function weave.try_to_wake(p_hints text[]) returns boolean
language plpgsql as $$
begin
  if cardinality(p_hints) > 0
    and pg_try_advisory_xact_lock(x'77656176'::integer, 0)
    and pg_notification_queue_usage() < 0.25
  then
    perform pg_notify('weave_ready', case when p_hints[65] is null then array_to_string(p_hints, ',') else '' end);
    return true;
  end if;
  return false;
end $$;
