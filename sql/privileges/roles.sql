-- Roles are cluster-wide, so they carry the database's name: one installation's roles get nothing in
-- another's. The exception is weave_emitter, which may emit into them all.
do $$
declare
  v_api name := 'weave_api_' || current_database();
  v_dispatcher name := 'weave_dispatcher_' || current_database();
  v_emitter name := 'weave_emitter_' || current_database();
  -- Not current_user: an administrator may run the migration in the owner's place.
  v_owner name := (select pg_get_userbyid(relowner) from pg_class where oid = 'weave.migrations'::regclass);
  v_role name;
begin
  foreach v_role in array array[v_api, v_dispatcher, v_emitter, 'weave_emitter'] loop
    begin
      if not exists (select from pg_roles where rolname = v_role) then
        execute format('create role %I nologin', v_role);
      end if;
    exception when duplicate_object or unique_violation then
      null; -- Another database's migration made it at the same moment.
    end;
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
        'Have an administrator run `grant %1$I, %2$I, %4$I to %3$I with admin option`, then migrate again.',
      v_api, v_dispatcher, v_owner, v_emitter
    );
  end;
end $$;
