-- What the TypeScript emit calls: weave.emit, but only inside the caller's own open transaction. `xid` goes
-- in as the transaction that the caller means, if it knows, and comes out as the one that was written in.
-- Anywhere else nothing is written and `xid` is null. An error there could abort a stranger's transaction.
--
-- Only a procedure can tell whether a transaction block is open, and only one with no `security definer` and
-- no `set` clause. So this runs as the caller, and names the schema of all that it uses.
create or replace procedure weave.emit_in_transaction(
  scope text,
  type text,
  data text,
  idempotency_key text,
  ordering_key text,
  create_scope boolean,
  tags text,
  traceparent text,
  inout xid text,
  out id text
)
language plpgsql as $$
declare
  v_refusal pg_catalog.text;
  v_inside boolean;
  v_tags pg_catalog.text[];
begin
  if xid is not null then
    v_inside := xid = pg_catalog.pg_current_xact_id_if_assigned()::pg_catalog.text;
  elsif pg_catalog.pg_current_xact_id_if_assigned() is not null then
    -- An earlier statement of this transaction has written something, which is the usual case.
    v_inside := true;
  else
    -- Under an exception handler both commands always fail, and end nothing. In a transaction block they fail
    -- for that one reason, in the same words. Outside one, each gets further and has a message of its own.
    begin
      commit;
    exception when invalid_transaction_termination then
      v_refusal := sqlerrm;
    end;
    begin
      rollback;
    exception when invalid_transaction_termination then
      v_inside := sqlerrm = v_refusal;
    end;
  end if;

  if v_inside then
    if tags is not null then
      v_tags := array(select pg_catalog.json_array_elements_text(tags::pg_catalog.json));
    end if;
    id := weave.emit(scope, type, data::pg_catalog.json, idempotency_key, ordering_key, create_scope, v_tags, traceparent);
    xid := pg_catalog.pg_current_xact_id();
  else
    xid := null;
  end if;
end $$;
