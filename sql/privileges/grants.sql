-- All that Weave's roles may do. Everything is revoked first, so a line that is removed here is removed there.
do $$
declare
  v_api name := 'weave_api_' || current_database();
  v_dispatcher name := 'weave_dispatcher_' || current_database();
  v_emitter name := 'weave_emitter_' || current_database();
  v_roles text := format('%I, %I, %I, weave_emitter', v_api, v_dispatcher, v_emitter);
  v_for_emitters constant text[] := array['emit', 'emit_in_transaction', 'emitted'];
  v_grant record;
begin
  execute format('revoke all on schema weave from public, %s', v_roles);
  execute format('revoke all on all tables in schema weave from public, %s', v_roles);
  execute format('revoke all on all sequences in schema weave from public, %s', v_roles);
  execute format('revoke all on all routines in schema weave from public, %s', v_roles);
  execute format('grant usage on schema weave to %s', v_roles);

  -- A function's name stands for all its overloads.
  for v_grant in
    select g.grantee, coalesce(p.oid::regprocedure::text, 'weave.' || name) as function
    from (values
      (v_emitter, v_for_emitters),
      ('weave_emitter', v_for_emitters),

      (v_dispatcher, array['applied_migrations', 'vital_signs', 'due_work', 'beat']),
      (v_dispatcher, array['next_turns', 'claim', 'recheck', 'settle', 'wake_timers', 'expired_leases']),
      (v_dispatcher, array['add_tallies', 'prune_tallies']),
      (v_dispatcher, array['master_keys_in_use', 'handles_in_use']),
      (v_dispatcher, array['expire_events', 'purge_deleted', 'tidy_backlog', 'disable_abandoned']),

      (v_api, array['applied_migrations', 'vital_signs']),
      (v_api, array['time_ordered_id', 'id_time', 'as_id']),
      (v_api, array['authenticate', 'authenticate_portal_link', 'resolve_scope', 'tenants_granting']),
      (v_api, array['project_named', 'environment_named', 'search_projects', 'last_failure']),
      (v_api, array['try_filter']),
      (v_api, array['session_access', 'landing_scope']),
      (v_api, array['portal_link_makers', 'public_portal_settings']),
      (v_api, array['append_events', 'commit_events', 'try_to_wake', 'fan_out_lock']),
      (v_api, array['source_fingerprint', 'binding_state', 'owner_of']),
      (v_api, array['revision_to_use', 'is_by_url', 'is_secret_path', 'keeps_order']),
      (v_api, array['with_pause', 'lock_projects', 'hasten_backlog', 'park_backlog', 'close_backlog']),
      (v_api, array['retry_incidents', 'close_deliveries', 'resend_deliveries', 'hasten_deliveries']),
      (v_api, array['matching_events', 'add_deliveries', 'resend_in_order', 'lock_flows_of', 'delivered_at']),
      (v_api, array['delete_scope', 'erase_event', 'erase_events']),
      (v_api, array['tag_value', 'search_customers', 'search_urls', 'name_key', 'url_key'])
    ) as g (grantee, names)
    cross join unnest(g.names) as name
    left join pg_proc p on p.pronamespace = 'weave'::regnamespace and p.proname = name
  loop
    execute format('grant execute on routine %s to %I', v_grant.function, v_grant.grantee);
  end loop;

  for v_grant in
    select g.privileges, name
    from (values
      ('select', array['events', 'event_tags', 'deliveries', 'queue', 'attempts', 'incidents']),
      ('select', array['attempt_tallies', 'tenant_tallies']),
      ('select', array['revision_authority', 'delivery_states']),
      ('select, insert', array['projects', 'environments', 'audit_records']),
      ('select, insert', array['connections', 'revisions']),
      ('select, insert', array['run_transitions', 'definitions']),
      ('select, insert, update (operations_environment_id)', array['tenants']),
      ('select, insert, update (deactivated_at, name, groups)', array['principals']),
      ('select, insert, update, delete', array['sessions']),
      ('select, insert, update (revoked_at)', array['tokens', 'grants']),
      ('select, insert, update (retired_at)', array['activations']),
      ('select, insert, update (active, enabled_at, deleted_at)', array['subscriptions']),
      ('select, insert, update (revoked_at), delete', array['portal_links']),
      ('select, insert, update (settings, updated_at)', array['subscription_defaults']),
      ('select, insert, update, delete', array['stored_secrets']),
      ('select, insert, update', array['event_types', 'portal_settings']),
      ('select, update (revoked_at, generation)', array['source_bindings']),
      ('select, update (pauses, pause_reason, probe_at)', array['flows']),
      ('select, update (pauses)', array['dispatch_control'])
    ) as g (privileges, names)
    cross join unnest(g.names) as name
  loop
    execute format('grant %s on weave.%I to %I', v_grant.privileges, v_grant.name, v_api);
  end loop;
end $$;
