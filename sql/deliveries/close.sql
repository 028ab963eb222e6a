-- Locks these deliveries' queue rows, and returns the ids of those that have one. Settling locks many rows in
-- an order of its own, so waiting for one while holding another could deadlock: this takes all or none.
create or replace function weave.lock_queued(p_tenant uuid, p_deliveries uuid[]) returns uuid[]
language plpgsql as $$
declare
  v_give_up_at constant timestamptz := clock_timestamp() + interval '5 seconds';
begin
  loop
    begin
      return array(
        select q.delivery_id
        from unnest(p_deliveries) as wanted (id)
        cross join lateral (select * from weave.deliveries d where (d.tenant_id, d.id) = (p_tenant, wanted.id) limit 1) d
        cross join lateral (
          select q.delivery_id from weave.queue q
          where (q.tenant_id, q.environment_id, q.delivery_id) = (d.tenant_id, d.environment_id, d.id)
          for update nowait
        ) q
      );
    exception when lock_not_available then
      if clock_timestamp() > v_give_up_at then
        raise;
      end if;
    end;
    perform pg_sleep(0.002);
  end loop;
end $$;

-- Makes closed incidents of rows that have just left the queue. The caller holds the flows of ordered ones.
create or replace function weave.file_as_closed(p_rows weave.queue[]) returns void
language plpgsql as $$
declare
  v_rows weave.queue[] := weave.without_resends(p_rows);
begin
  insert into weave.incidents (
    tenant_id, environment_id, delivery_id, subscription_id, revision_id, parked_at, closed_at,
    attempts, granted_attempts, code, ordering_key, sequence
  )
  select
    tenant_id, environment_id, delivery_id, subscription_id, revision_id, now(), coalesce(closed_at, now()),
    attempts, granted_attempts, 'DELIVERY_CLOSED', ordering_key, sequence
  from unnest(v_rows);

  perform weave.unblock_key(tenant_id, subscription_id, ordering_key)
  from (select distinct tenant_id, subscription_id, ordering_key from unnest(v_rows) where ordering_key is not null) freed;
end $$;

-- Closes deliveries that weave.lock_queued has locked. A request under way cannot be called back, so a leased
-- one keeps its lease, and its place in its order, until weave.settle_closed has recorded the attempt.
create or replace function weave.close_queued(p_tenant uuid, p_deliveries uuid[]) returns setof uuid
language plpgsql as $$
declare
  v_rows weave.queue[];
  v_leased uuid[];
begin
  with wanted as materialized (
    select q.*
    from unnest(p_deliveries) as given (id)
    cross join lateral (select * from weave.deliveries d where (d.tenant_id, d.id) = (p_tenant, given.id) limit 1) d
    cross join lateral (
      select q.ctid as location, q.leased_at, q.closed_at from weave.queue q
      where (q.tenant_id, q.environment_id, q.delivery_id) = (d.tenant_id, d.environment_id, d.id)
      limit 1
    ) q
  ), removed as (
    delete from weave.queue q where ctid = any (array(select location from wanted where leased_at is null))
    returning q
  ), marked as (
    update weave.queue set closed_at = now()
    where ctid = any (array(select location from wanted where leased_at is not null and closed_at is null))
    returning delivery_id
  )
  select array(select q from removed), array(select delivery_id from marked) into v_rows, v_leased;

  perform weave.file_as_closed(v_rows);
  return query select delivery_id from unnest(v_rows) union all select unnest(v_leased);
end $$;

create or replace function weave.close_deliveries(p_tenant uuid, p_deliveries uuid[]) returns setof uuid
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set enable_seqscan = off set jit = off
as $$
declare
  v_incidents weave.incidents[];
  v_others uuid[];
begin
  perform weave.lock_flows_of(p_tenant, p_deliveries);
  with closed as (
    update weave.incidents i set closed_at = now()
    where tenant_id = p_tenant and delivery_id = any (p_deliveries) and num_nulls(closed_at) = 1
    returning i
  )
  select array(select i from closed) into v_incidents;
  return query select delivery_id from unnest(v_incidents);

  v_others := array(select unnest(p_deliveries) except select delivery_id from unnest(v_incidents));
  return query select weave.close_queued(p_tenant, weave.lock_queued(p_tenant, v_others));

  perform weave.unblock_key(p_tenant, subscription_id, ordering_key)
  from (select distinct subscription_id, ordering_key from unnest(v_incidents) where ordering_key is not null) freed;
end $$;

-- weave.settle for a lease whose delivery was closed meanwhile, under the same fence. Returns whether this was
-- one. It needs a statement of its own: settle's cannot change a row that was closed after it began.
create or replace function weave.settle_closed(
  p_tenant uuid, p_environment uuid, p_delivery uuid, p_token uuid, p_outcome text, p_http_status integer,
  p_duration_ms integer, p_provider_version text, p_reason text, p_expired boolean,
  p_response_key_id text, p_response_ciphertext text
) returns boolean
language plpgsql as $$
declare
  v_now timestamptz := clock_timestamp();
  v_row weave.queue;
begin
  delete from weave.queue q
  where (q.tenant_id, q.environment_id, q.delivery_id) = (p_tenant, p_environment, p_delivery)
    and q.closed_at is not null
    and q.lease_token = p_token
    and (q.due > v_now) <> p_expired
  returning * into v_row;
  if not found then
    return false;
  end if;

  if p_outcome is not null then
    v_row.attempts := v_row.attempts + 1;
    insert into weave.attempts (
      tenant_id, environment_id, delivery_id, id, started_at, finished_at, generation, granted_attempts,
      duration_ms, http_status, outcome, reason, provider_version, revision_id, response_key_id, response_ciphertext
    ) values (
      p_tenant, p_environment, p_delivery, p_token, v_row.leased_at, v_now, v_row.attempts, v_row.granted_attempts,
      p_duration_ms, p_http_status, p_outcome, p_reason, p_provider_version, v_row.leased_revision_id,
      p_response_key_id, p_response_ciphertext
    );
  end if;

  if p_outcome is distinct from 'ACK' then
    perform weave.file_as_closed(array[v_row]);
  elsif v_row.ordering_key is not null then
    perform weave.unblock_key(p_tenant, v_row.subscription_id, v_row.ordering_key);
  end if;
  return true;
end $$;
