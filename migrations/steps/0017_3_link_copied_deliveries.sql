-- Where an event was moved or replayed to a later revision, the latest delivery is its one delivery from now
-- on. The earlier incidents by URL stay as history, closed, and name it.
do $$
declare
  v_after uuid[] := nullif(current_setting('weave.position'), '');
  v_nil constant uuid := '00000000-0000-0000-0000-000000000000';
  v_batch weave.incidents[] := array(
    select i from weave.incidents i
    where (tenant_id, delivery_id) > (coalesce(v_after[1], v_nil), coalesce(v_after[2], v_nil))
    order by tenant_id, delivery_id
    limit 5000
  );
  v_last weave.incidents := v_batch[cardinality(v_batch)];
  v_freed record;
begin
  for v_freed in
    with linked as (
      update weave.incidents i
      set replaced_by = latest.id, closed_at = coalesce(i.closed_at, now())
      from unnest(v_batch) b
      cross join lateral (
        select later.id
        from weave.deliveries d
        join weave.deliveries later on (later.tenant_id, later.event_id) = (d.tenant_id, d.event_id)
        where (d.tenant_id, d.id) = (b.tenant_id, b.delivery_id)
          and (later.subscription_id = d.subscription_id and later.id > d.id) is true
        order by later.id::text collate "C" desc
        limit 1
      ) latest
      where (i.tenant_id, i.delivery_id) = (b.tenant_id, b.delivery_id)
        and (select r.url is not null from weave.revisions r where (r.tenant_id, r.id) = (b.tenant_id, b.revision_id))
      returning b.*
    )
    select distinct tenant_id, subscription_id, ordering_key from linked where closed_at is null and ordering_key is not null
  loop
    perform weave.unblock_key(v_freed.tenant_id, v_freed.subscription_id, v_freed.ordering_key);
  end loop;

  perform
    set_config('weave.position', case when cardinality(v_batch) > 0 then array[v_last.tenant_id, v_last.delivery_id]::text else '' end, true),
    set_config('weave.rows', cardinality(v_batch)::text, true);
end $$;
