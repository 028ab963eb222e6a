-- Applications' views, grants and prepared statements refer to these forms, so none may ever be dropped, and no
-- call may become ambiguous. PostgreSQL prefers text to a domain over it, so a form with a domain loses every tie.
create or replace function weave.emit(
  scope text,
  type text,
  data json,
  idempotency_key text default null,
  ordering_key text default null,
  create_scope boolean default false
) returns uuid
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
begin
  return weave.check_and_emit(scope, type, data, idempotency_key, ordering_key, create_scope, null, null);
end $$;

-- A call that could mean json or jsonb must get json, which keeps the bytes.
create or replace function weave.emit(
  scope text,
  type weave.event_type,
  data jsonb,
  idempotency_key text default null,
  ordering_key text default null,
  create_scope boolean default false
) returns uuid
language sql
return weave.emit(scope, type::text, data::json, idempotency_key, ordering_key, create_scope);

-- The type of `scope` leaves to these two only the calls that pass tags or a traceparent.
create or replace function weave.emit(
  scope weave.scope_reference,
  type text,
  data json,
  idempotency_key text default null,
  ordering_key text default null,
  create_scope boolean default false,
  tags text[] default null,
  traceparent text default null
) returns uuid
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
begin
  return weave.check_and_emit(scope, type, data, idempotency_key, ordering_key, create_scope, tags, traceparent);
end $$;

create or replace function weave.emit(
  scope weave.scope_reference,
  type weave.event_type,
  data jsonb,
  idempotency_key text default null,
  ordering_key text default null,
  create_scope boolean default false,
  tags text[] default null,
  traceparent text default null
) returns uuid
language sql
return weave.emit(scope, type::text, data::json, idempotency_key, ordering_key, create_scope, tags, traceparent);
