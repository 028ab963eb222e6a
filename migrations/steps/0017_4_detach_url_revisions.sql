-- Removes the connection and the binding that were made for each revision by URL. A grant that named such a
-- connection covered that one revision, so it names the revision instead.
do $$
declare
  v_after uuid[] := nullif(current_setting('weave.position'), '');
  v_nil constant uuid := '00000000-0000-0000-0000-000000000000';
  v_batch weave.revisions[] := array(
    select r from weave.revisions r
    where (tenant_id, id) > (coalesce(v_after[1], v_nil), coalesce(v_after[2], v_nil)) and url is not null
    order by tenant_id, id
    limit 2000
  );
  v_last weave.revisions := v_batch[cardinality(v_batch)];
  v_successors jsonb := (
    select jsonb_object_agg(connection_id, id) from unnest(v_batch) where connection_id is not null
  );
begin
  update weave.grants
  set resources = array(select coalesce(v_successors ->> resource, resource) from unnest(resources) as resource)
  where v_successors ?| resources;

  update weave.revisions r set kind = 'url', connection_id = null, binding_id = null
  from unnest(v_batch) b
  where (r.tenant_id, r.id) = (b.tenant_id, b.id);

  delete from weave.source_bindings s using unnest(v_batch) b
  where (s.tenant_id, s.environment_id, s.id) = (b.tenant_id, b.environment_id, b.binding_id);

  delete from weave.connections c using unnest(v_batch) b
  where (c.tenant_id, c.id) = (b.tenant_id, b.connection_id);

  perform
    set_config('weave.position', case when cardinality(v_batch) > 0 then array[v_last.tenant_id, v_last.id]::text else '' end, true),
    set_config('weave.rows', cardinality(v_batch)::text, true);
end $$;
