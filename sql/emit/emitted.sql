-- The events that the caller's own transaction has stored, oldest first, for an application's tests. An emit
-- leaves no trace for this to follow. Instead, a row that can be seen while its writer is still in progress can
-- only be the caller's own, and PostgreSQL already hides the rows of a savepoint that was rolled back.
create or replace function weave.emitted()
returns table (id uuid, scope text, type text, data json, idempotency_key text, ordering_key text, tags text[])
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
#variable_conflict use_column
declare
  v_xid constant bigint := pg_current_xact_id_if_assigned()::text;
  -- Ids sort by time, so only events as young as the transaction are read. The server's clock may be set back.
  v_slack constant interval := '5 seconds';
  v_first constant uuid := weave.time_ordered_id(transaction_timestamp() - v_slack);
  v_last constant uuid := weave.time_ordered_id(clock_timestamp() + v_slack);
begin
  if v_xid is null then
    return;
  end if;

  return query
  select
    e.id,
    weave.scope_path(t.id, e.project_id, e.environment_id),
    e.type, e.data::json, e.idempotency_key, e.ordering_key, coalesce(e.tags, '{}')
  from weave.tenants t
  cross join lateral (
    -- xmin has only the low 32 bits of its transaction's number. A savepoint's number follows its parent's.
    select *, (xmin::text::bigint - v_xid) & x'ffffffff'::bigint as xids_later
    from weave.events
    where tenant_id = t.id and id between v_first and v_last and num_nulls(resource_id) = 1
    offset 0
  ) e
  where case when e.xids_later < 2 ^ 31 then pg_xact_status((v_xid + e.xids_later)::text::xid8) = 'in progress' end
  order by e.id;
end $$;
