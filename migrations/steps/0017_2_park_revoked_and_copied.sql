-- Two kinds of queued delivery by URL must not go out under the current settings: one whose binding was
-- revoked for good, and one whose event was copied to a later revision. Both become incidents.
do $$
declare
  v_after uuid[] := nullif(current_setting('weave.position'), '');
  v_nil constant uuid := '00000000-0000-0000-0000-000000000000';
  v_batch_size constant integer := 10000;
  v_last uuid[];
  v_rows integer;
begin
  with batch as materialized (
    select q.*, row_number() over (order by tenant_id, environment_id, delivery_id) as n
    from weave.queue q
    where (tenant_id, environment_id, delivery_id)
        > (coalesce(v_after[1], v_nil), coalesce(v_after[2], v_nil), coalesce(v_after[3], v_nil))
    order by tenant_id, environment_id, delivery_id
    limit v_batch_size
  ), stopped as materialized (
    select q.*, case
      when (
        select s.active from weave.subscriptions s
        where (s.tenant_id, s.environment_id, s.id) = (q.tenant_id, q.environment_id, q.subscription_id)
      ) then 'AUTHORITY_REVOKED'
      else 'SUBSCRIPTION_DISABLED'
    end as code
    from batch q
    where (
      select (b.revoked_at is not null and not b.superseded) or exists (
        select from weave.deliveries d
        where (d.tenant_id, d.event_id) = (q.tenant_id, q.event_id)
          and (d.subscription_id = q.subscription_id and d.id > q.delivery_id) is true
      )
      from weave.revisions r
      join weave.source_bindings b on (b.tenant_id, b.environment_id, b.id) = (r.tenant_id, r.environment_id, r.binding_id)
      where (r.tenant_id, r.id) = (q.tenant_id, q.revision_id) and r.url is not null
    )
  ), dequeued as (
    delete from weave.queue q using stopped s
    where (q.tenant_id, q.environment_id, q.delivery_id) = (s.tenant_id, s.environment_id, s.delivery_id)
  ), unsettled as (
    insert into weave.attempts
      (tenant_id, environment_id, delivery_id, id, started_at, finished_at, generation, granted_attempts, outcome)
    select tenant_id, environment_id, delivery_id, lease_token, leased_at, now(), attempts + 1, granted_attempts, 'ACK_UNKNOWN'
    from stopped
    where leased_at is not null
  ), parked as (
    insert into weave.incidents (
      tenant_id, environment_id, delivery_id, subscription_id, revision_id, parked_at,
      attempts, granted_attempts, code, ordering_key, sequence
    )
    select
      tenant_id, environment_id, delivery_id, subscription_id, revision_id, now(),
      attempts + num_nonnulls(leased_at), granted_attempts, code, ordering_key, sequence
    from stopped
  )
  select array[tenant_id, environment_id, delivery_id], n into v_last, v_rows from batch order by n desc limit 1;

  -- Emits keep adding rows, so waiting for an empty batch could take for ever.
  perform
    set_config('weave.position', case when v_rows = v_batch_size then v_last::text else '' end, true),
    set_config('weave.rows', v_rows::text, true);
end $$;
