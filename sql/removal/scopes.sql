-- Ends all matching and sending in the scope, and returns its environments. Their rows stay, so that
-- create_scope does not make them again.
create or replace function weave.shut_environments(p_tenant uuid, p_project uuid, p_environment uuid) returns uuid[]
language plpgsql as $$
declare
  v_environments uuid[] := array(
    select id from weave.environments
    where (tenant_id, project_id) = (p_tenant, p_project) and id = coalesce(p_environment, id)
  );
begin
  update weave.environments set deleted_at = now() where id = any (v_environments) and deleted_at is null;
  update weave.subscriptions set active = false
  where tenant_id = p_tenant and environment_id = any (v_environments) and active;
  -- Paused, so that the backlog waits for the purge and does not turn into incidents.
  update weave.flows set pauses = weave.with_pause(pauses, true), pause_reason = 'operator'
  where (tenant_id, environment_id, subscription_id) in (
    select tenant_id, environment_id, subscription_id from weave.flows
    where tenant_id = p_tenant and environment_id = any (v_environments) and pause_reason is null
    order by 1, 2, 3
    for no key update
  );
  return v_environments;
end $$;

-- Returns nothing if the scope was already deleted. The caller checks authority and writes the audit.
create or replace function weave.delete_scope(p_tenant uuid, p_project uuid, p_environment uuid)
returns table (id uuid, name text, deleted_at timestamptz)
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
#variable_conflict use_column
declare
  v_environments uuid[];
begin
  if p_environment is null then
    return query
    update weave.projects set deleted_at = now()
    where (tenant_id, id) = (p_tenant, p_project) and deleted_at is null
    returning id, name::text, deleted_at;
  else
    return query
    update weave.environments set deleted_at = now()
    where (tenant_id, project_id, id) = (p_tenant, p_project, p_environment) and deleted_at is null
    returning id, name::text, deleted_at;
  end if;
  if not found then
    return;
  end if;

  v_environments := weave.shut_environments(p_tenant, p_project, p_environment);
  update weave.tenants set operations_environment_id = null
  where id = p_tenant and operations_environment_id = any (v_environments);
  update weave.principals set deactivated_at = now()
  where (tenant_id, project_id) = (p_tenant, p_project) and deactivated_at is null
    and (p_environment is null or environment_id = p_environment);
  update weave.grants set revoked_at = now()
  where (tenant_id, project_id) = (p_tenant, p_project) and revoked_at is null
    and (p_environment is null or environment_id = p_environment);
  insert into weave.purges (tenant_id, project_id, environment_id) values (p_tenant, p_project, p_environment);
end $$;

-- One batch of one deleted scope, from the first table that still has rows of it. The queue comes first, so
-- nothing that a claim or a settlement reads goes while a delivery could need it. `emptied` names the scope
-- when its last row has gone. Returns nothing when no purge is due.
create or replace function weave.purge_deleted(p_limit integer) returns table (removed json, emptied json)
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set jit = off set enable_seqscan = off set enable_bitmapscan = off
set enable_sort = off set enable_hashjoin = off set enable_mergejoin = off
as $$
declare
  v_inside constant text := 'environment_id = any ($2)';
  v_purge weave.purges;
  v_environments uuid[];
  v_step record;
  v_rows text;
  v_any boolean;
  v_count integer;
begin
  select * into v_purge from weave.purges where due_at <= now() order by due_at limit 1 for update skip locked;
  if not found then
    return;
  end if;
  -- Again, for an environment or a subscription whose making raced with the deletion.
  v_environments := weave.shut_environments(v_purge.tenant_id, v_purge.project_id, v_purge.environment_id);

  for v_step in
    select *
    from (values
      ('queue', v_inside),
      ('incidents', v_inside),
      ('attempts', v_inside),
      ('deliveries', v_inside),
      ('events', v_inside || ' and resource_id is null'),
      ('events', 'project_id = $3 and resource_id is not null and ($4 is null or environment_id = $4)'),
      ('attempt_tallies', v_inside),
      ('run_transitions', v_inside),
      ('activations', v_inside),
      ('definitions', 'project_id = $3 and $4 is null'),
      ('portal_links', v_inside),
      ('stored_secrets', v_inside),
      ('source_bindings', v_inside),
      ('revisions', v_inside),
      ('connections', v_inside),
      ('flows', v_inside),
      ('subscriptions', v_inside),
      ('subscription_cursors', v_inside)
    ) as steps (table_name, condition)
  loop
    v_rows := format('select ctid from weave.%I where tenant_id = $1 and %s', v_step.table_name, v_step.condition);
    execute format(
      'with gone as (delete from weave.%I where ctid = any (array(%s limit $5 for update skip locked)) returning 1)
       select count(*), count(*) > 0 or exists (%2$s) from gone',
      v_step.table_name, v_rows
    )
    into v_count, v_any
    using v_purge.tenant_id, v_environments, v_purge.project_id, v_purge.environment_id, p_limit;
    exit when v_any;
  end loop;

  -- Even an unfinished purge goes to the back of the line, so that a large one holds up no other.
  update weave.purges
  set due_at = now() + case when v_any and v_count > 0 then '0' when v_any then '1 second' else now() - deleted_at end,
      emptied_at = case when not v_any then coalesce(emptied_at, now()) end
  where (tenant_id, project_id) = (v_purge.tenant_id, v_purge.project_id)
    and environment_id is not distinct from v_purge.environment_id;

  return query select
    json_build_object(v_step.table_name, v_count),
    case when not v_any and v_purge.emptied_at is null then json_build_object(
      'tenant_id', v_purge.tenant_id, 'project_id', v_purge.project_id, 'environment_id', v_purge.environment_id
    ) end;
end $$;
