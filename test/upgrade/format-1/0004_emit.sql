-- The one way in: every event is stored and fanned out by weave.append_events.

-- Emitters share a project's fan-out lock and saving a subscription takes it exclusively. Projects are
-- hashed onto 1,024 stripes, so that one transaction can emit to any number of them.
create function weave.fan_out_lock(p_project uuid) returns bigint
language sql immutable
return (x'77656176'::bigint << 32) | (uuid_hash(p_project) & 1023);

-- Stores events of one tenant and a delivery for each subscription that they match. Answers one row an
-- event, in order. `hint` names the destinations that gained work, for a notification on weave_ready.
create function weave.append_events(
  p_tenant uuid,
  p_projects uuid[],
  p_environments uuid[],
  p_types text[],
  p_data text[],
  p_idempotency_keys text[] default null,
  p_ordering_keys text[] default null,
  p_ids uuid[] default null,
  p_resources uuid[] default null,
  p_only_destination uuid default null
) returns table (id uuid, deliveries integer, hint text[])
language plpgsql security definer
set search_path = '' set plan_cache_mode = force_generic_plan
set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
#variable_conflict use_column
declare
  v_now timestamptz := date_trunc('milliseconds', clock_timestamp());
  v_event record;
  v_same boolean;
begin
  -- A statement of its own, so that the match below sees a save that this waited for. Operational
  -- events skip the lock: the dispatcher raises them while it holds rows that a save may want.
  perform pg_advisory_xact_lock_shared(weave.fan_out_lock(i.project_id))
  from unnest(p_projects, p_types) as i (project_id, type)
  where i.type not like 'weave.%';

  for v_event in
    with input as materialized (
      select
        coalesce(i.id, weave.time_ordered_id()) as id,
        i.project_id, i.environment_id, i.type, i.data, i.idempotency_key, i.ordering_key, i.resource_id, i.n,
        array(
          select d
          from weave.destinations d
          where (d.tenant_id, d.project_id) = (p_tenant, i.project_id)
            and d.environment_id between coalesce(i.environment_id, '00000000-0000-0000-0000-000000000000')
                                     and coalesce(i.environment_id, 'ffffffff-ffff-ffff-ffff-ffffffffffff')
            and d.active
            and case
              when p_only_destination is not null then d.id = p_only_destination
              when i.resource_id is not null or i.type like 'weave.%' then i.type = any (d.event_types)
              else i.type = any (d.event_types) or i.type like any (d.wildcard_patterns)
            end
        ) as matches
      from unnest(p_ids, p_projects, p_environments, p_types, p_data, p_idempotency_keys, p_ordering_keys, p_resources)
        with ordinality
        as i (id, project_id, environment_id, type, data, idempotency_key, ordering_key, resource_id, n)
    ), stored as (
      insert into weave.events
        (tenant_id, id, project_id, environment_id, resource_id, emitted_at, type, idempotency_key, ordering_key, data)
      select p_tenant, id, project_id, environment_id, resource_id, v_now, type, idempotency_key, ordering_key, data
      from input
      on conflict (tenant_id, environment_id, idempotency_key) where idempotency_key is not null do nothing
      returning id
    ), intents as (
      insert into weave.deliveries
        (tenant_id, environment_id, id, destination_id, subscription_id, event_id, event_type, ordering_key, sequence)
      select
        p_tenant, d.environment_id, weave.time_ordered_id(), d.id, d.subscription_id, i.id, i.type,
        case when d.ordered then i.ordering_key end,
        case when d.ordered and i.ordering_key is not null then nextval('weave.ordering_sequence') end
      from input i
      cross join lateral unnest(i.matches) d
      where i.idempotency_key is null or i.id in (select id from stored)
      returning *
    ), queued as (
      insert into weave.queue
        (tenant_id, environment_id, destination_id, delivery_id, subscription_id, event_id, ordering_key, sequence)
      select tenant_id, environment_id, destination_id, id, subscription_id, event_id, ordering_key, sequence
      from intents
    )
    select
      i.id, i.n,
      i.idempotency_key is null or i.id in (select id from stored) as is_new,
      array(select concat_ws('/', p_tenant, d.environment_id, d.id) from unnest(i.matches) d) as hint
    from input i
  loop
    if v_event.is_new then
      id := v_event.id;
      deliveries := cardinality(v_event.hint);
      hint := v_event.hint;
    else
      select
        e.id,
        (e.type, e.data, e.ordering_key)
          is not distinct from (p_types[v_event.n], p_data[v_event.n], p_ordering_keys[v_event.n]),
        (select count(distinct d.destination_id) from weave.deliveries d where (d.tenant_id, d.event_id) = (e.tenant_id, e.id))
      into id, v_same, deliveries
      from weave.events e
      where (e.tenant_id, e.environment_id, e.idempotency_key)
          = (p_tenant, p_environments[v_event.n], p_idempotency_keys[v_event.n]);
      if not found then
        -- Retention or erasure has just removed the event that held the key.
        select * into id, deliveries, hint from weave.append_events(
          p_tenant, array[p_projects[v_event.n]], array[p_environments[v_event.n]], array[p_types[v_event.n]],
          array[p_data[v_event.n]], array[p_idempotency_keys[v_event.n]], array[p_ordering_keys[v_event.n]]
        );
        return next;
        continue;
      elsif not v_same then
        raise exception 'WV-IDEMPOTENCY-CONFLICT: this idempotency key already names event %, which has other content', id
          using errcode = 'WV409',
                detail = format('Event %s of the call.', v_event.n),
                hint = 'Repeat the same type, data and ordering key, or use a new idempotency key.';
      end if;
      hint := '{}';
    end if;
    return next;
  end loop;
end $$;

create function weave.new_scope_name(p_name text) returns weave.scope_name
language plpgsql immutable as $$
begin
  return p_name::weave.scope_name;
exception when check_violation then
  raise exception 'WV-VALIDATION: a name in scope has 1 to 200 characters, no control character, and is not . or ..'
    using errcode = 'WV422';
end $$;

-- Finds `tenant/project/environment` or an environment id, for weave.emit.
create function weave.find_scope(p_scope text, p_create boolean) returns weave.environments
language plpgsql as $$
declare
  v_names text[] := string_to_array(p_scope, '/');
  v_tenant uuid;
  v_project weave.projects;
  v_found weave.environments;
begin
  if cardinality(v_names) = 3 then
    select id into v_tenant from weave.tenants where name = v_names[1];
    if not found then
      raise exception 'WV-NOT-FOUND: there is no tenant named "%"', v_names[1]
        using errcode = 'WV404', hint = 'Check the name, or create the tenant with weave bootstrap --scope.';
    end if;

    select * into v_project from weave.projects where tenant_id = v_tenant and name = v_names[2];
    if not found and p_create then
      insert into weave.projects (tenant_id, name) values (v_tenant, weave.new_scope_name(v_names[2]))
      on conflict do nothing;
      select * into v_project from weave.projects where tenant_id = v_tenant and name = v_names[2];
    end if;

    select * into v_found from weave.environments
    where tenant_id = v_tenant and project_id = v_project.id and name = v_names[3];
    if not found and p_create and v_project.deleted_at is null then
      insert into weave.environments (tenant_id, project_id, name)
      values (v_tenant, v_project.id, weave.new_scope_name(v_names[3]))
      on conflict do nothing;
      select * into v_found from weave.environments
      where tenant_id = v_tenant and project_id = v_project.id and name = v_names[3];
    end if;
  elsif weave.as_id(p_scope) is not null then
    select * into v_found from weave.environments where id = p_scope::uuid;
  else
    raise exception 'WV-VALIDATION: scope must be tenant/project/environment or an environment id'
      using errcode = 'WV422';
  end if;

  if coalesce(v_found.deleted_at, v_project.deleted_at) is not null then
    raise exception 'WV-NOT-FOUND: scope "%" was deleted', p_scope
      using errcode = 'WV404', hint = 'Stop emitting to it.';
  elsif v_found.id is null then
    raise exception 'WV-NOT-FOUND: there is no scope "%"', p_scope
      using errcode = 'WV404', hint = 'Check the names, or pass create_scope => true to make the project and environment.';
  end if;
  return v_found;
end $$;

create function weave.nests_deeper_than(p_json text, p_levels integer) returns boolean
language plpgsql immutable as $$
declare
  v_brackets text;
begin
  if octet_length(p_json) - octet_length(replace(replace(p_json, '[', ''), '{', '')) <= p_levels then
    return false;
  end if;
  -- Drop the escapes, then the strings, then all but the brackets.
  v_brackets := replace(replace(p_json, '\\', ''), '\"', '');
  v_brackets := regexp_replace(v_brackets, '"[^"]*"|[^][{}"]+', '', 'g');
  return exists (
    select
    from (
      select sum(case when bracket in ('[', '{') then 1 else -1 end) over (rows unbounded preceding) as depth
      from string_to_table(v_brackets, null) as bracket
    ) running
    where depth > p_levels
  );
end $$;

create function weave.emit(
  scope text,
  type text,
  data json,
  idempotency_key text default null,
  ordering_key text default null,
  create_scope boolean default false
) returns uuid
language plpgsql security definer
set search_path = '' set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off
as $$
declare
  v_data text := data::text;
  v_fault text;
  v_scope weave.environments;
  v_event record;
begin
  v_fault := case
    when type is null or length(type) > 200 or type !~ '^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$'
      then 'type must be dotted words of letters, digits, _ and -, such as invoice.settled, up to 200 characters'
    when type like 'weave.%'
      or type in ('run.transition', 'definition.published', 'activation.activated', 'activation.retired')
      then format('type %s is reserved for Weave''s own events; choose another', type)
    when v_data is null then 'data is SQL null; pass JSON, such as ''{}'' or ''null'''
    when octet_length(v_data) > 1048576 then 'data is larger than 1 MiB; send a reference to it instead'
    when weave.nests_deeper_than(v_data, 256) then 'data is nested more than 256 levels deep; flatten it'
    when length(idempotency_key) not between 1 and 255 then 'idempotency_key must have 1 to 255 characters, or be null'
    when length(ordering_key) not between 1 and 255 then 'ordering_key must have 1 to 255 characters, or be null'
  end;
  if v_fault is not null then
    raise exception 'WV-VALIDATION: %', v_fault using errcode = 'WV422';
  end if;

  v_scope := weave.find_scope(scope, create_scope);
  select * into v_event
  from weave.append_events(
    v_scope.tenant_id, array[v_scope.project_id], array[v_scope.id],
    array[type], array[v_data], array[idempotency_key], array[ordering_key]
  );

  -- NOTIFY holds a lock through commit, so only one transaction at a time sends the wake-up. The
  -- others are found by the quick polling that follows it, or at worst by the regular poll.
  if cardinality(v_event.hint) > 0 and pg_try_advisory_xact_lock(x'77656176'::integer, 0) then
    perform pg_notify('weave_ready', array_to_string(v_event.hint[1:64], ','));
  end if;
  return v_event.id;
end $$;
