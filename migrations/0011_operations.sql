-- Running an installation: its vital signs, retention, and deleting a customer's data.

-- For monitoring only. Dispatchers coordinate through leases and never read this.
create table weave.heartbeats (
  dispatcher_id uuid primary key,
  alive_until timestamptz not null
);

create function weave.beat(p_dispatcher uuid, p_alive_for_ms integer) returns void
language sql security definer set search_path = '' as $$
  insert into weave.heartbeats values (p_dispatcher, now() + p_alive_for_ms * interval '1 millisecond')
  on conflict (dispatcher_id) do update set alive_until = excluded.alive_until;

  delete from weave.heartbeats
  where dispatcher_id in (select dispatcher_id from weave.heartbeats where alive_until <= now() for update skip locked);
$$;

-- Exact below 50,000 rows, and beyond that scaled up from about 2,000 of the table's pages.
create function weave.count_cheaply(p_table regclass, p_condition text) returns float8
language plpgsql as $$
declare
  v_exact_below constant integer := 50000;
  v_share float8 := 2000.0 / greatest(2000, pg_relation_size(p_table) / current_setting('block_size')::integer);
  v_count bigint;
begin
  execute format('select count(*) from (select from %s where %s limit $1) counted', p_table, p_condition)
  into v_count using v_exact_below;
  if v_count < v_exact_below then
    return v_count;
  end if;
  execute format('select count(*) from %s tablesample system ($1) where %s', p_table, p_condition)
  into v_count using 100 * v_share;
  return greatest(v_exact_below, round(v_count / v_share));
end $$;

-- Since when the longest-waiting delivery could have been sent. It visits each destination that has ready
-- deliveries once, however many it has.
create function weave.oldest_due() returns timestamptz
language sql stable set enable_sort = off as $$
  with recursive waiting as (
    (select tenant_id, environment_id, destination_id from weave.queue where due is null order by 1, 2, 3 limit 1)
    union all
    select following.*
    from waiting w
    cross join lateral (
      select tenant_id, environment_id, destination_id from weave.queue
      where due is null and (tenant_id, environment_id, destination_id) > (w.tenant_id, w.environment_id, w.destination_id)
      order by 1, 2, 3
      limit 1
    ) following
  )
  select least(
    (select due from weave.queue where due < now() and leased_at is null order by due limit 1),
    (select due from weave.queue where due < now() and leased_at is not null order by due limit 1),
    min(greatest(
      weave.id_time(head.delivery_id),
      upper(f.pauses),
      -- A destination that takes its deliveries at a set pace, or in order, is waiting only since it was served.
      f.rate_spent_until + make_interval(secs => 1 / f.rate_limit_per_second),
      case when f.ever_ordered then (
        select t.minute + interval '1 minute' from weave.attempt_tallies t
        where (t.tenant_id, t.environment_id, t.destination_id) = (w.tenant_id, w.environment_id, w.destination_id)
        order by t.minute desc
        limit 1
      ) end
    ))
  )
  from waiting w
  cross join lateral (
    select * from weave.flows f
    where (f.tenant_id, f.environment_id, f.destination_id) = (w.tenant_id, w.environment_id, w.destination_id)
      and f.pause_reason is null and f.failing_since is null
    limit 1
  ) f
  -- A ready retry no longer says when it fell due, so it is passed over.
  cross join lateral (
    select delivery_id
    from (
      select q.delivery_id, q.attempts from weave.queue q
      where q.due is null
        and (q.tenant_id, q.environment_id, q.destination_id) = (f.tenant_id, f.environment_id, f.destination_id)
      order by q.delivery_id
      limit 100
    ) first_ready
    where attempts = 0
    limit 1
  ) head
$$;

create function weave.vital_signs() returns json
language sql security definer set search_path = '' set jit = off set enable_bitmapscan = off as $$
  select json_build_object(
    'backlog', weave.count_cheaply('weave.queue', 'true'),
    'openIncidents', weave.count_cheaply('weave.incidents', 'closed_at is null'),
    'dispatchPaused', upper_inf(c.pauses),
    'oldestDueSeconds', coalesce((
      select greatest(0, date_part('epoch', now() - greatest(since, upper(c.pauses))))
      from weave.oldest_due() as since
      where since is not null and not upper_inf(c.pauses)
    ), 0),
    'destinations', (
      select json_build_object(
        'failing', count(failing_since), 'breaker_open', count(probe_at), 'paused', count(pause_reason)
      )
      from weave.flows
    ),
    'dispatchersAlive', (select count(*) from weave.heartbeats where alive_until > now()),
    'queueDeadRows', pg_stat_get_dead_tuples('weave.queue'::regclass),
    -- Each transaction that holds vacuum back, with its age. PostgreSQL hides the age of other roles'.
    'openTransactions', (
      select coalesce(json_object_agg(l.virtualxid, date_part('epoch', now() - a.xact_start)), '{}')
      from pg_stat_activity a
      join pg_locks l on l.pid = a.pid and l.virtualxid = l.virtualtransaction
      where a.datname = current_database() and a.usesysid is not null and a.pid <> pg_backend_pid()
        and num_nonnulls(a.backend_xmin, a.backend_xid) > 0
    )
  )
  from weave.dispatch_control c
$$;

-- The secret handles that active subscriptions sign with, for weave doctor.
create function weave.handles_in_use()
returns table (tenant_id uuid, project_id uuid, environment_id uuid, scope_name text, handle text)
language sql stable security definer set search_path = '' as $$
  select distinct t.id, p.id, e.id, concat_ws('/', t.name, p.name, e.name), c.secret_ref ->> s.signing_slot
  from weave.destinations d
  join weave.subscriptions s on (s.tenant_id, s.id) = (d.tenant_id, d.subscription_id)
  join weave.connections c on (c.tenant_id, c.id) = (s.tenant_id, s.connection_id)
  join weave.environments e on (e.tenant_id, e.project_id, e.id) = (d.tenant_id, d.project_id, d.environment_id)
  join weave.projects p on (p.tenant_id, p.id) = (d.tenant_id, d.project_id)
  join weave.tenants t on t.id = d.tenant_id
  where d.active and c.kind = 'reviewed'
$$;

-- Removing events

create type weave.removal as (events bigint, deliveries bigint, attempts bigint);

-- Retry, resend and replay all take the flow's lock, so under it no finished delivery comes back to life.
create function weave.lock_flows_of_events(p_tenant uuid, p_events uuid[]) returns void
language plpgsql as $$
begin
  perform weave.lock_flows_of(p_tenant, array(
    select id from weave.deliveries where tenant_id = p_tenant and event_id = any (p_events)
  ));
end $$;

-- Removes events with their history. The caller holds their flows, and has seen that none is queued.
create function weave.remove_events(p_tenant uuid, p_events uuid[]) returns weave.removal
language sql as $$
  with deliveries as (
    delete from weave.deliveries where tenant_id = p_tenant and event_id = any (p_events) returning environment_id, id
  ), incidents as (
    delete from weave.incidents i using deliveries d
    where (i.tenant_id, i.environment_id, i.delivery_id) = (p_tenant, d.environment_id, d.id)
  ), attempts as (
    delete from weave.attempts a using deliveries d
    where (a.tenant_id, a.environment_id, a.delivery_id) = (p_tenant, d.environment_id, d.id)
    returning 1
  ), events as (
    delete from weave.events where tenant_id = p_tenant and id = any (p_events) returning 1
  )
  select (select count(*) from events), (select count(*) from deliveries), (select count(*) from attempts)
$$;

-- Removes one application event whatever its deliveries are doing, and answers where each of them stood.
-- The deliveries go with it, so that nothing is left to send other bytes in its name.
create function weave.erase_event(p_tenant uuid, p_environment uuid, p_event uuid)
returns table (id uuid, type text, deliveries json)
language plpgsql security definer as $$
declare
  v_delivery weave.deliveries;
begin
  perform weave.lock_flows_of_events(p_tenant, array[p_event]);
  select e.id, e.type into id, type from weave.events e
  where (e.tenant_id, e.id, e.environment_id) = (p_tenant, p_event, p_environment) and e.resource_id is null
  for update;
  if not found then
    return;
  end if;

  select coalesce(json_agg(stood), '[]') into deliveries
  from (
    select s.id, s.subscription_name, s.status, s.attempts from weave.delivery_states s
    where (s.tenant_id, s.event_id) = (p_tenant, p_event)
  ) stood;

  for v_delivery in select * from weave.deliveries d where (d.tenant_id, d.event_id) = (p_tenant, p_event) loop
    delete from weave.queue where (tenant_id, environment_id, delivery_id) = (p_tenant, p_environment, v_delivery.id);
    if v_delivery.ordering_key is not null then
      perform weave.unblock_key(p_tenant, v_delivery.destination_id, v_delivery.ordering_key);
    end if;
  end loop;
  perform weave.remove_events(p_tenant, array[p_event]);
  return next;
end $$;

-- Retention

-- An id that sorts by time, as an application event's does. A built-in event's own id is a hash.
create function weave.place_in_time(p_at timestamptz, p_id uuid) returns uuid
language sql immutable
return encode(
  substr(int8send(floor(extract(epoch from p_at - timestamptz 'epoch') * 1000)::bigint), 3) || substr(uuid_send(p_id), 7),
  'hex'
)::uuid;

create index events_built_in_by_age on weave.events (tenant_id, weave.place_in_time(emitted_at, id))
  where resource_id is not null;
create index events_built_in_by_scope on weave.events (tenant_id, project_id, environment_id)
  where resource_id is not null;

-- The pass under way, or the last one. Each batch holds this row, so replicas work one at a time, and any
-- of them can take up a pass where another left it.
create table weave.retention_pass (
  singleton boolean primary key default true check (singleton),
  at_tenant uuid not null default '00000000-0000-0000-0000-000000000000',
  after_place uuid not null default '00000000-0000-0000-0000-000000000000',
  events bigint not null default 0,
  deliveries bigint not null default 0,
  attempts bigint not null default 0,
  skipped bigint not null default 0,
  finished_at timestamptz
);

insert into weave.retention_pass default values;

-- A tenant's events between two places in time, oldest first, cut short at about p_limit deliveries.
create function weave.events_between(p_tenant uuid, p_after uuid, p_before uuid, p_limit integer)
returns table (id uuid, place uuid)
language sql stable as $$
  select id, place
  from (
    select id, place, sum(fan_out) over (order by place) - fan_out as deliveries_before
    from (
      select id, id as place from weave.events
      where tenant_id = p_tenant and resource_id is null and id > p_after and id < p_before
      union all
      select id, weave.place_in_time(emitted_at, id) from weave.events
      where tenant_id = p_tenant and resource_id is not null
        and weave.place_in_time(emitted_at, id) > p_after and weave.place_in_time(emitted_at, id) < p_before
      order by place
      limit p_limit
    ) oldest
    cross join lateral (
      select count(*) as fan_out from weave.deliveries d where (d.tenant_id, d.event_id) = (p_tenant, oldest.id)
    ) counted
  ) running
  where deliveries_before < p_limit
$$;

-- Those of the events that have no unfinished delivery and no open incident.
create function weave.finished_events(p_tenant uuid, p_events uuid[]) returns uuid[]
language sql stable as $$
  select array(
    select e.id
    from unnest(p_events) as e (id)
    where not exists (
      select from weave.deliveries d
      where (d.tenant_id, d.event_id) = (p_tenant, e.id)
        and coalesce(
          (select true from weave.queue q
           where (q.tenant_id, q.environment_id, q.delivery_id) = (p_tenant, d.environment_id, d.id)),
          (select i.closed_at is null from weave.incidents i
           where (i.tenant_id, i.environment_id, i.delivery_id) = (p_tenant, d.environment_id, d.id))
        )
      offset 0
    )
  )
$$;

-- One batch of retention. Answers what it removed or, once the pass is over, the pass's totals. Answers
-- nothing between passes, or while another replica is at work.
create function weave.expire_events(p_days float8, p_limit integer) returns table (removed json, totals json)
language plpgsql security definer as $$
declare
  v_nil constant uuid := '00000000-0000-0000-0000-000000000000';
  v_keep interval := p_days * interval '24 hours';
  v_before uuid := weave.place_in_time(greatest(now() - v_keep, 'epoch'), v_nil);
  v_pass weave.retention_pass;
  v_tenant uuid;
  v_events uuid[];
  v_last uuid;
  v_finished uuid[];
  v_removal weave.removal;
begin
  select * into v_pass from weave.retention_pass
  where coalesce(finished_at < now() - least(v_keep, '10 minutes'), true)
  for update skip locked;
  if not found then
    return;
  elsif v_pass.finished_at is not null then
    update weave.retention_pass
    set (at_tenant, after_place, events, deliveries, attempts, skipped, finished_at) = (v_nil, v_nil, 0, 0, 0, 0, null)
    returning * into v_pass;
  end if;

  for v_tenant in select id from weave.tenants where id >= v_pass.at_tenant order by id loop
    select array_agg(id), (array_agg(place order by place desc))[1] into v_events, v_last
    from weave.events_between(
      v_tenant, case when v_tenant = v_pass.at_tenant then v_pass.after_place else v_nil end, v_before, p_limit
    );
    continue when v_events is null;

    v_finished := weave.finished_events(v_tenant, v_events);
    perform weave.lock_flows_of_events(v_tenant, v_finished);
    -- Asked again under the locks, since a retry, resend or replay may have come first.
    v_removal := weave.remove_events(v_tenant, weave.finished_events(v_tenant, v_finished));

    update weave.retention_pass
    set at_tenant = v_tenant,
        after_place = v_last,
        events = events + v_removal.events,
        deliveries = deliveries + v_removal.deliveries,
        attempts = attempts + v_removal.attempts,
        skipped = skipped + cardinality(v_events) - v_removal.events;
    return query select to_json(v_removal), null::json;
    return;
  end loop;

  return query
  update weave.retention_pass set finished_at = now()
  returning
    '{}'::json,
    json_build_object('events', events, 'deliveries', deliveries, 'attempts', attempts, 'skipped', skipped);
end $$;

-- Deleting a project or an environment

-- A transaction that emitted before the deletion may commit at any time after it. So a purge is never
-- struck off: it is looked at again each time that its age has doubled.
create table weave.purges (
  tenant_id uuid not null,
  project_id uuid not null,
  -- Null for a whole project.
  environment_id uuid,
  deleted_at timestamptz not null default now(),
  due_at timestamptz not null default now(),
  -- Null while there is data to remove.
  emptied_at timestamptz,
  unique nulls not distinct (tenant_id, project_id, environment_id)
);

create index purges_due on weave.purges (due_at);

-- Ends all matching and sending in the scope, and answers its environments. Their rows stay, so that their
-- names cannot be made again.
create function weave.shut_environments(p_tenant uuid, p_project uuid, p_environment uuid) returns uuid[]
language plpgsql as $$
declare
  v_environments uuid[] := array(
    select id from weave.environments
    where (tenant_id, project_id) = (p_tenant, p_project) and id = coalesce(p_environment, id)
  );
begin
  update weave.environments set deleted_at = now() where id = any (v_environments) and deleted_at is null;
  update weave.destinations set active = false
  where tenant_id = p_tenant and environment_id = any (v_environments) and active;
  -- Paused, so that the backlog waits for the purge and does not turn into incidents.
  update weave.flows set pauses = weave.with_pause(pauses, true), pause_reason = 'operator'
  where (tenant_id, environment_id, destination_id) in (
    select tenant_id, environment_id, destination_id from weave.flows
    where tenant_id = p_tenant and environment_id = any (v_environments) and pause_reason is null
    order by 1, 2, 3
    for no key update
  );
  return v_environments;
end $$;

-- Answers nothing if the scope was already deleted. The caller checks authority and writes the audit.
create function weave.delete_scope(p_tenant uuid, p_project uuid, p_environment uuid)
returns table (id uuid, name text, deleted_at timestamptz)
language plpgsql security definer set search_path = '' as $$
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
-- when its last row has gone. Answers nothing when no purge is due.
create function weave.purge_deleted(p_limit integer) returns table (removed json, emptied json)
language plpgsql security definer as $$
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
      ('subscriptions', v_inside),
      ('connections', v_inside),
      ('flows', v_inside),
      ('destinations', v_inside),
      ('destination_cursors', v_inside)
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

-- As with the dispatcher's statements, these must stay index probes whatever the statistics say.
do $$
declare
  v_function text;
begin
  foreach v_function in array array['erase_event', 'expire_events', 'purge_deleted'] loop
    execute format($f$
      alter function weave.%I
        set search_path = '' set jit = off set enable_seqscan = off set enable_bitmapscan = off
        set enable_sort = off set enable_hashjoin = off set enable_mergejoin = off
    $f$, v_function);
  end loop;
end $$;
