-- A resend that failed used to make an incident of a delivery that had been acknowledged. Its attempts stay.
do $$
declare
  v_size constant integer := 10000;
  v_after uuid[] := nullif(current_setting('weave.position'), '');
  v_nil constant uuid := '00000000-0000-0000-0000-000000000000';
  v_batch weave.incidents[] := array(
    select i from weave.incidents i
    where (tenant_id, delivery_id) > (coalesce(v_after[1], v_nil), coalesce(v_after[2], v_nil))
    order by tenant_id, delivery_id
    limit v_size
  );
  v_last weave.incidents := v_batch[v_size];
begin
  delete from weave.incidents i
  using unnest(v_batch) b
  where (i.tenant_id, i.delivery_id) = (b.tenant_id, b.delivery_id)
    and b.granted_attempts is not null
    and weave.delivered_at(b.tenant_id, b.environment_id, b.delivery_id) is not null;

  perform
    set_config('weave.position', case when cardinality(v_batch) = v_size then array[v_last.tenant_id, v_last.delivery_id]::text else '' end, true),
    set_config('weave.rows', cardinality(v_batch)::text, true);
end $$;
