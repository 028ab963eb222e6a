-- The audit trail knows who saved each earlier revision, and the revision before it shows what changed.
do $$
declare
  v_after uuid[] := nullif(current_setting('weave.position'), '');
  v_nil constant uuid := '00000000-0000-0000-0000-000000000000';
  v_batch weave.audit_records[] := array(
    select a from weave.audit_records a
    where (tenant_id, id) > (coalesce(v_after[1], v_nil), coalesce(v_after[2], v_nil)) and action = 'subscription.save'
    order by tenant_id, id
    limit 2000
  );
  v_last weave.audit_records := v_batch[cardinality(v_batch)];
begin
  update weave.revisions r
  set changed_by = a.principal_id,
      changed_through = a.actor,
      changes = array(
        select replace(field, 'connection_id', 'connection_revision_id')
        from (
          select to_jsonb(r) as after, to_jsonb(earlier) as before
          from weave.revisions earlier
          where (earlier.environment_id, earlier.subscription_id, earlier.revision)
              = (r.environment_id, r.subscription_id, r.revision - 1)
          limit 1
        ) pair
        cross join unnest(array[
          'url', 'connection_id', 'path', 'event_types', 'statuses', 'format', 'envelope', 'header_prefix', 'retry',
          'timeout_seconds', 'rate_limit_per_second', 'ordered', 'portal'
        ]) as field
        where after -> field <> before -> field and (field <> 'path' or r.url is null)
      )
  from unnest(v_batch) a
  where (r.tenant_id, r.id) = (a.tenant_id, a.resource_id);

  perform
    set_config('weave.position', case when cardinality(v_batch) > 0 then array[v_last.tenant_id, v_last.id]::text else '' end, true),
    set_config('weave.rows', cardinality(v_batch)::text, true);
end $$;
