-- Roles, row-level security and grants. Applied after the numbered migrations on every run, because a
-- dump carries no roles and a restored copy may have another name or owner.
do $$
declare
  -- Roles are cluster-wide, so these two carry the database's name: one installation's daemons get
  -- nothing in another's.
  v_api name := 'weave_api_' || current_database();
  v_dispatcher name := 'weave_dispatcher_' || current_database();
  v_tenant constant text := $t$(select nullif(current_setting('weave.tenant_id', true), '')::uuid)$t$;
  v_platform constant text := $t$'00000000-0000-0000-0000-000000000000'$t$;
  -- Not current_user: an administrator may run the migration in the owner's place.
  v_owner name := (select pg_get_userbyid(relowner) from pg_class where oid = 'weave.migrations'::regclass);
  v_role name;
  v_table record;
  v_function regprocedure;
  v_grant record;
begin
  foreach v_role in array array[v_api, v_dispatcher, 'weave_emitter'] loop
    begin
      if not exists (select from pg_roles where rolname = v_role) then
        execute format('create role %I nologin', v_role);
      end if;
    exception when duplicate_object or unique_violation then
      null; -- Another database's migration made it at the same moment.
    end;
    execute format('grant usage on schema weave to %I', v_role);
  end loop;

  begin
    foreach v_role in array array[v_api, v_dispatcher] loop
      if not pg_has_role(v_owner, v_role, 'usage') then
        execute format('grant %I to %I', v_role, v_owner);
      end if;
    end loop;
  exception when insufficient_privilege then
    -- From PostgreSQL 16, CREATEROLE reaches only the roles that its holder made.
    raise exception '%', format(
      'Another role made this database''s weave roles, so %3$I may not join them. '
        'Have an administrator run `grant %1$I, %2$I to %3$I with admin option`, then migrate again.',
      v_api, v_dispatcher, v_owner
    );
  end;

  -- Every table with a tenant gets the same two policies. Forced security binds the owner too, so the
  -- owner's own policy is what lets its functions, and pg_dump, see rows.
  for v_table in
    select c.oid::regclass as name, c.relowner::regrole as owner, case c.relname
      when 'tenants' then format('id = %1$s or %1$s = %2$s', v_tenant, v_platform)
      else format('tenant_id = %s', v_tenant)
    end as own_rows
    from pg_class c
    where c.relnamespace = 'weave'::regnamespace
      and c.relkind = 'r'
      and (c.relname = 'tenants' or exists (select from pg_attribute where attrelid = c.oid and attname = 'tenant_id'))
      and 2 > (
        select count(*) from pg_policy p
        where p.polrelid = c.oid
          and (p.polname, p.polroles) in (
            ('owner', array[c.relowner]),
            ('tenant', array[quote_ident(v_api)::regrole::oid])
          )
      )
  loop
    execute format('alter table %s enable row level security, force row level security', v_table.name);
    execute format('drop policy if exists owner on %s', v_table.name);
    execute format('create policy owner on %s to %s using (true)', v_table.name, v_table.owner);
    execute format('drop policy if exists tenant on %s', v_table.name);
    execute format('create policy tenant on %s to %I using (%s)', v_table.name, v_api, v_table.own_rows);
    if v_table.name = 'weave.principals'::regclass then
      -- Platform principals hold grants and own subscriptions in tenants.
      drop policy if exists platform on weave.principals;
      execute format(
        'create policy platform on weave.principals for select to %I using (tenant_id = %s)', v_api, v_platform
      );
    end if;
  end loop;

  -- What runs as the owner must not depend on its caller's session. An empty search path is not enough:
  -- the caller's temporary types come first unless pg_temp is named.
  for v_function in select oid from pg_proc where pronamespace = 'weave'::regnamespace and prosecdef loop
    execute format(
      'alter function %s set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on',
      v_function
    );
  end loop;

  revoke all on all functions in schema weave from public;

  for v_grant in
    select *
    from (values
      ('weave_emitter', 'execute', 'function', array['emit']),

      (v_dispatcher, 'execute', 'function', array[
        'applied_migrations', 'next_turns', 'claim', 'recheck', 'settle', 'wake_timers', 'expired_leases',
        'add_tallies', 'prune_tallies', 'master_keys_in_use'
      ]),

      (v_api, 'execute', 'function', array[
        'applied_migrations', 'time_ordered_id', 'id_time', 'with_pause', 'source_fingerprint', 'fan_out_lock',
        'append_events', 'retry_incidents', 'close_incidents', 'resend_deliveries', 'redirect_deliveries',
        'hasten_deliveries', 'hasten_superseded', 'authenticate', 'resolve_scope', 'as_id', 'tenants_granting'
      ]),
      (v_api, 'execute', 'function', array['vital_signs', 'delete_scope', 'erase_event']),
      (v_dispatcher, 'execute', 'function', array[
        'vital_signs', 'beat', 'handles_in_use', 'expire_events', 'purge_deleted'
      ]),

      (v_api, 'select', 'table', array[
        'events', 'deliveries', 'queue', 'attempts', 'incidents', 'attempt_tallies', 'source_bindings', 'flows',
        'subscription_authority', 'delivery_states', 'dispatch_control'
      ]),
      (v_api, 'select, insert', 'table', array[
        'tenants', 'projects', 'environments', 'principals', 'tokens', 'grants', 'audit_records',
        'connections', 'destinations', 'subscriptions', 'run_transitions', 'definitions', 'activations'
      ]),
      (v_api, 'execute', 'function', array['authenticate_portal_link']),
      (v_api, 'select, insert, update (revoked_at), delete', 'table', array['portal_links']),
      (v_api, 'select, insert, update, delete', 'table', array['stored_secrets']),
      (v_api, 'update (operations_environment_id)', 'table', array['tenants']),
      (v_api, 'update (deactivated_at)', 'table', array['principals']),
      (v_api, 'update (revoked_at)', 'table', array['tokens', 'grants']),
      (v_api, 'update (retired_at)', 'table', array['activations']),
      (v_api, 'update (active)', 'table', array['destinations']),
      (v_api, 'update (revoked_at, superseded, generation)', 'table', array['source_bindings']),
      (v_api, 'update (pauses, pause_reason, probe_at)', 'table', array['flows']),
      (v_api, 'update (pauses)', 'table', array['dispatch_control'])
    ) as g (grantee, privileges, kind, objects)
    cross join unnest(g.objects) as object
  loop
    execute format('grant %s on %s weave.%I to %I', v_grant.privileges, v_grant.kind, v_grant.object, v_grant.grantee);
  end loop;
end $$;
