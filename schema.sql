-- Generated on PostgreSQL 15, for a database named weave: npm test -- database/schema --update

CREATE SCHEMA weave;

CREATE TYPE weave.admission AS (
	admitted tid[],
	wait_ms double precision
);

CREATE DOMAIN weave.event_type AS text;

CREATE TYPE weave.removal AS (
	events bigint,
	deliveries bigint,
	attempts bigint
);

CREATE DOMAIN weave.scope_name AS text
	CONSTRAINT scope_name_is_one_path_segment CHECK ((((length(VALUE) >= 1) AND (length(VALUE) <= 200)) AND (VALUE !~ '[/[:cntrl:]]'::text) AND (VALUE <> ALL (ARRAY['.'::text, '..'::text]))));

CREATE DOMAIN weave.scope_reference AS text;

CREATE FUNCTION weave.add_deliveries(p_tenant uuid, p_environment uuid, p_subscription uuid, p_events uuid[], p_waiting uuid[]) RETURNS SETOF uuid
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
declare
  v_current weave.subscriptions;
  v_taken uuid[];
  v_stopped uuid[];
  v_added weave.queue[];
  v_replaced weave.incidents[];
begin
  select * into strict v_current from weave.subscriptions
  where (tenant_id, environment_id, id) = (p_tenant, p_environment, p_subscription);

  -- A dispatcher needs no flow to take a waiting delivery. Where one just has, the event is left to it.
  perform weave.lock_queued(p_tenant, p_waiting);
  select
    coalesce(array_agg(s.event_id) filter (where s.status in ('leased', 'delivered')), '{}'),
    array_agg(s.id) filter (where s.status in ('pending', 'retry'))
  into v_taken, v_stopped
  from unnest(p_waiting) as waiting (id)
  cross join lateral (
    select id, event_id, status from weave.delivery_states where (tenant_id, id) = (p_tenant, waiting.id) limit 1
  ) s;
  perform weave.close_queued(p_tenant, v_stopped);

  with intents as (
    insert into weave.deliveries
      (tenant_id, environment_id, id, subscription_id, revision_id, event_id, event_type, ordering_key, sequence)
    select
      p_tenant, p_environment, weave.time_ordered_id(), p_subscription, v_current.revision_id, e.id, e.type,
      e.ordering_key, case when e.ordering_key is not null then weave.replayed_sequence(e.id) end
    from unnest(p_events) as wanted (id)
    -- The lock keeps the event under its new delivery. One that is locked already is being removed.
    cross join lateral (
      select e.id, e.type, case when v_current.ordered then e.ordering_key end as ordering_key
      from weave.events e
      where (e.tenant_id, e.id) = (p_tenant, wanted.id)
      for key share skip locked
    ) e
    where wanted.id <> all (v_taken)
    returning *
  ), queued as (
    insert into weave.queue as q
      (tenant_id, environment_id, subscription_id, delivery_id, revision_id, event_id, ordering_key, sequence)
    select tenant_id, environment_id, subscription_id, id, revision_id, event_id, ordering_key, sequence
    from intents
    returning q
  ), replaced as (
    update weave.incidents i
    set closed_at = coalesce(i.closed_at, now()), replaced_by = successor.id
    from intents successor
    cross join lateral (
      select d.id from weave.deliveries d
      where (d.tenant_id, d.event_id) = (p_tenant, successor.event_id) and (d.subscription_id = p_subscription) is true
      offset 0
    ) earlier
    where (i.tenant_id, i.delivery_id) = (p_tenant, earlier.id)
    returning i
  )
  select array(select q from queued), array(select i from replaced where (i).ordering_key is not null)
  into v_added, v_replaced;

  perform weave.make_way(v_added);
  perform weave.unblock_key(p_tenant, p_subscription, ordering_key)
  from (select distinct ordering_key from unnest(v_replaced)) freed;
  return query select delivery_id from unnest(v_added);
end $$;

CREATE FUNCTION weave.add_tallies(p_tenants uuid[], p_environments uuid[], p_subscriptions uuid[], p_acknowledged integer[], p_failed integer[], p_durations_ms bigint[]) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
  insert into weave.attempt_tallies as t
    (tenant_id, environment_id, subscription_id, acknowledged, failed, total_duration_ms, minute, last_attempt_at, only_failed)
  select *, date_trunc('minute', now()), now(), acknowledged = 0
  from unnest(p_tenants, p_environments, p_subscriptions, p_acknowledged, p_failed, p_durations_ms)
    as added (tenant_id, environment_id, subscription_id, acknowledged, failed, duration_ms)
  order by 1, 2, 3
  on conflict (tenant_id, environment_id, subscription_id, minute) do update
  set acknowledged = t.acknowledged + excluded.acknowledged,
      failed = t.failed + excluded.failed,
      total_duration_ms = t.total_duration_ms + excluded.total_duration_ms,
      last_attempt_at = excluded.last_attempt_at,
      only_failed = t.only_failed and excluded.only_failed;

  insert into weave.tenant_tallies as t (tenant_id, minute, acknowledged, failed, total_duration_ms)
  select tenant_id, date_trunc('minute', now()), sum(acknowledged), sum(failed), sum(duration_ms)
  from unnest(p_tenants, p_acknowledged, p_failed, p_durations_ms) as added (tenant_id, acknowledged, failed, duration_ms)
  group by tenant_id
  order by tenant_id
  on conflict (tenant_id, minute) do update
  set acknowledged = t.acknowledged + excluded.acknowledged,
      failed = t.failed + excluded.failed,
      total_duration_ms = t.total_duration_ms + excluded.total_duration_ms;
$$;

CREATE FUNCTION weave.admit(p_tenant uuid, p_environment uuid, p_subscription uuid, p_wanted integer, p_idle tstzmultirange) RETURNS weave.admission
    LANGUAGE plpgsql
    AS $$
declare
  f weave.flows;
  s weave.subscriptions;
  v_now timestamptz;
  v_permitted integer;
  v_examined integer;
  v_candidates tid[];
  v_type text;
  v_admission weave.admission;
begin
  select * into f from weave.flows
  where (tenant_id, environment_id, subscription_id) = (p_tenant, p_environment, p_subscription)
  for no key update skip locked;
  if not found then
    return (null::tid[], 2::float8);
  end if;
  select * into s from weave.subscriptions where (tenant_id, environment_id, id) = (p_tenant, p_environment, p_subscription);
  if not s.active and weave.has_stragglers(f) then
    update weave.flows set tidy_at = now()
    where (tenant_id, environment_id, subscription_id) = (p_tenant, p_environment, p_subscription);
  end if;
  if f.pause_reason is not null then
    return null;
  end if;

  -- The claim parks deliveries whose time is up, so they need wait for no probe and use no allowance.
  if num_nonnulls(f.probe_at, f.rate_limit_per_second) > 0 then
    v_candidates := array(
      select q.location
      from weave.oldest_ready(f, null, case when f.probe_at is null then p_wanted else 64 end) q
      where (
        select weave.seconds_to_give_up(q.delivery, r, f.unordered_at, p_idle) from weave.revisions r
        where (r.tenant_id, r.id) = (p_tenant, weave.revision_to_use(p_tenant, (q.delivery).revision_id, s.revision_id))
      ) <= 0
    );
    if cardinality(v_candidates) > 0 then
      return (weave.block_followers(f, s, v_candidates), 0::float8);
    end if;
  end if;

  v_now := clock_timestamp();
  v_permitted := least(p_wanted, floor(weave.rate_allowance(f, v_now)));
  if v_permitted < 1 then
    return (null::tid[], weave.rate_wait_ms(f, v_now));
  elsif f.probe_at is not null then
    if weave.breaker_holds(f) then
      return null;
    end if;
    v_admission := weave.take_probe(f, s);
  else
    v_examined := v_permitted + weave.lookahead(f);
    -- What the receiver accepts must not wait behind all that it rejects. One claim in four serves the oldest.
    if weave.is_rejecting(f) and random() < 0.75 then
      select locations[:v_examined], first_type into v_candidates, v_type from weave.most_promising(f, null, 128);
    end if;
    v_candidates := v_candidates || array(
      select location from weave.oldest_ready(f, null, v_examined) where location <> all (coalesce(v_candidates, '{}'))
    );
    v_admission.admitted := (weave.block_followers(f, s, v_candidates))[:v_permitted];
    if cardinality(v_candidates) >= v_examined or cardinality(v_admission.admitted) = v_permitted then
      v_admission.wait_ms := 0;
    end if;
  end if;

  if num_nonnulls(f.rate_limit_per_second, v_type) > 0 then
    update weave.flows
    set rate_spent_until = coalesce(
          weave.rate_spent_until(f, v_now) + make_interval(secs => cardinality(v_admission.admitted) / rate_limit_per_second),
          rate_spent_until
        ),
        last_type = coalesce(v_type, last_type)
    where (tenant_id, environment_id, subscription_id) = (p_tenant, p_environment, p_subscription);
  end if;
  return v_admission;
end $$;

CREATE FUNCTION weave.adopt_revision() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
begin
  if new.kind = 'reviewed' then
    insert into weave.source_bindings
      (tenant_id, environment_id, id, connection_id, revision_id, principal_id, source_fingerprint)
    values (
      new.tenant_id, new.environment_id, new.binding_id, new.connection_id, new.id, new.principal_id,
      weave.source_fingerprint(new)
    );
  end if;

  update weave.subscriptions
  set revision_id = new.id,
      event_types = new.event_types,
      wildcard_patterns = weave.wildcard_patterns(new.event_types),
      filter = new.filter_path::jsonpath,
      ordered = new.ordered
  where (tenant_id, environment_id, id) = (new.tenant_id, new.environment_id, new.subscription_id);

  insert into weave.flows as f (tenant_id, environment_id, subscription_id, rate_limit_per_second, ever_ordered)
  values (new.tenant_id, new.environment_id, new.subscription_id, new.rate_limit_per_second, new.ordered)
  on conflict (tenant_id, environment_id, subscription_id) do update
  set rate_limit_per_second = excluded.rate_limit_per_second,
      ever_ordered = f.ever_ordered or excluded.ever_ordered,
      -- The new revision may be the remedy, so it is tried at once.
      probe_at = null;
  return null;
end $$;

CREATE FUNCTION weave.advance_key(p_tenant uuid, p_subscription uuid, p_key text, p_held_up boolean) RETURNS uuid
    LANGUAGE plpgsql
    AS $$
declare
  v_delivery uuid;
begin
  update weave.queue
  set blocked = false, due = case when not blocked then due end, unblocked_at = now()
  where (blocked or (p_held_up and attempts = 0 and num_nulls(leased_at) = 1)) and ctid = (
    select ctid from weave.queue
    where (tenant_id, subscription_id, ordering_key) = (p_tenant, p_subscription, p_key)
    order by sequence
    limit 1
  )
  returning delivery_id into v_delivery;
  return v_delivery;
end $$;

CREATE TABLE weave.flows (
    tenant_id uuid NOT NULL,
    environment_id uuid NOT NULL,
    subscription_id uuid NOT NULL,
    pauses tstzmultirange DEFAULT '{}'::tstzmultirange NOT NULL,
    pause_reason text,
    failures integer DEFAULT 0 NOT NULL,
    failing_since timestamp with time zone,
    probe_at timestamp with time zone,
    last_probe_id uuid,
    rate_limit_per_second double precision,
    rate_spent_until timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    ever_ordered boolean DEFAULT false NOT NULL,
    down_streak integer DEFAULT 0 NOT NULL,
    failed_at timestamp with time zone,
    silent_since timestamp with time zone,
    recovered_at timestamp with time zone,
    early_probe_at timestamp with time zone,
    early_probe_after uuid,
    last_type text,
    unordered_at timestamp with time zone,
    tidy_at timestamp with time zone,
    tidy_after uuid,
    failed_status smallint,
    failed_reason text,
    CONSTRAINT flows_pause_reason_check CHECK ((pause_reason = ANY (ARRAY['operator'::text, 'gone'::text]))),
    CONSTRAINT pause_has_reason CHECK (((pause_reason IS NOT NULL) = upper_inf(pauses)))
)
WITH (fillfactor='70');

ALTER TABLE ONLY weave.flows FORCE ROW LEVEL SECURITY;

CREATE FUNCTION weave.after_acknowledgment(f weave.flows) RETURNS weave.flows
    LANGUAGE plpgsql STABLE
    AS $$
begin
  if weave.has_failed_enough(f.failures) then
    f.recovered_at := now();
  end if;
  f.failures := 0;
  f.down_streak := 0;
  f.failing_since := null;
  f.silent_since := null;
  f.probe_at := null;
  return f;
end $$;

CREATE FUNCTION weave.after_failure(f weave.flows, p_delivery uuid, p_status integer, p_may_hold boolean) RETURNS weave.flows
    LANGUAGE plpgsql STABLE
    AS $$
declare
  v_counts boolean := not weave.blames_event(f, p_delivery, p_status);
begin
  f.failures := least(f.failures + 1, 1000000);
  f.silent_since := case when p_status is null then coalesce(f.silent_since, now()) end;
  if v_counts and weave.has_failed_enough(f.failures) then
    f.failing_since := coalesce(f.failing_since, now());
  end if;

  if not weave.suggests_down(p_status) then
    f.down_streak := 0;
    f.probe_at := null;
  elsif f.probe_at is not null then
    f.early_probe_at := least(f.early_probe_at, now() + weave.probe_gap(f.silent_since));
  elsif v_counts and p_may_hold then
    f.down_streak := least(f.down_streak + 1, 1000000);
    if weave.has_failed_enough(f.down_streak) then
      f.probe_at := now() + weave.probe_gap(now());
      f.early_probe_at := f.probe_at;
      f.early_probe_after := weave.first_new_id();
    end if;
  end if;
  return f;
end $$;

CREATE FUNCTION weave.announce(p_tenant uuid, p_environment uuid, p_subscription uuid, p_type text, p_cause text, p_delivery uuid DEFAULT NULL::uuid) RETURNS void
    LANGUAGE sql
    AS $$
  select weave.append_events(
    p_tenant, array[inbox.project_id], array[inbox.id], array[p_type],
    array[row_to_json(subject)::text]
  )
  from weave.tenants t
  cross join lateral (select * from weave.environments e where e.id = t.operations_environment_id limit 1) inbox
  cross join lateral (
    select
      s.name as subscription, s.revision_id as subscription_id, p.name as project, s.project_id,
      e.name as environment, s.environment_id, p_cause as cause,
      case
        when weave.is_secret_path(r.environment_id, r.subscription_id, r.path) then weave.mask_path(address.url)
        -- Some receivers take a token in the query.
        else split_part(address.url, '?', 1)
      end as url,
      (
        select weave.last_failure(f, array[p_delivery]) from weave.flows f
        where (f.tenant_id, f.environment_id, f.subscription_id) = (s.tenant_id, s.environment_id, s.id)
      ) as last_failure,
      r.metadata
    from weave.subscriptions s
    join weave.environments e on (e.tenant_id, e.project_id, e.id) = (s.tenant_id, s.project_id, s.environment_id)
    join weave.projects p on (p.tenant_id, p.id) = (s.tenant_id, s.project_id)
    cross join lateral (select * from weave.revisions r where (r.tenant_id, r.id) = (s.tenant_id, s.revision_id) limit 1) r
    cross join lateral (
      select coalesce(r.url, (
        select rtrim(c.base_url, '/') || r.path from weave.connections c where (c.tenant_id, c.id) = (r.tenant_id, r.connection_id)
      )) as url
    ) address
    where (s.tenant_id, s.environment_id, s.id) = (p_tenant, p_environment, p_subscription) and e.deleted_at is null
  ) subject
  where t.id = p_tenant and inbox.tenant_id = t.id and inbox.deleted_at is null
$$;

CREATE FUNCTION weave.announce_flow_change() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
begin
  if (old.failing_since is null) <> (new.failing_since is null) then
    perform weave.announce(
      new.tenant_id, new.environment_id, new.subscription_id,
      case when new.failing_since is null then 'weave.destination.recovered' else 'weave.destination.failing' end, null
    );
  end if;
  if old.pause_reason is null and new.pause_reason is not null then
    perform weave.announce(
      new.tenant_id, new.environment_id, new.subscription_id, 'weave.destination.paused', new.pause_reason
    );
  end if;
  return null;
end $$;

CREATE FUNCTION weave.time_ordered_id(p_at timestamp with time zone DEFAULT clock_timestamp()) RETURNS uuid
    LANGUAGE plpgsql
    AS $$
declare
  v_ticks bigint := floor(date_part('epoch', p_at) * 4096000);
begin
  return encode(
    int8send(((v_ticks >> 12) << 16) | 28672 | (v_ticks & 4095))
      || substr(uuid_send(gen_random_uuid()), 9),
    'hex'
  );
end $$;

CREATE TABLE weave.environments (
    tenant_id uuid NOT NULL,
    project_id uuid NOT NULL,
    id uuid DEFAULT weave.time_ordered_id() NOT NULL,
    name weave.scope_name NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
);

ALTER TABLE ONLY weave.environments FORCE ROW LEVEL SECURITY;

CREATE FUNCTION weave.append_event(p_scope weave.environments, p_type text, p_data text, p_idempotency_key text, p_ordering_key text, p_tags jsonb, p_traceparent text, OUT id uuid, OUT hint text[]) RETURNS record
    LANGUAGE plpgsql
    AS $$
#variable_conflict use_column
declare
  v_event uuid := weave.time_ordered_id();
  v_found record := weave.match_event(p_scope, p_type, p_data, p_tags);
  v_matches weave.subscriptions[] := v_found.matches;
  v_match weave.subscriptions;
  v_delivery uuid;
begin
  insert into weave.events (
    tenant_id, id, project_id, environment_id, emitted_at, type, idempotency_key, ordering_key, data,
    tags, traceparent, unmatched
  )
  values (
    p_scope.tenant_id, v_event, p_scope.project_id, p_scope.id, weave.id_time(v_event), p_type, p_idempotency_key,
    p_ordering_key, p_data, weave.tag_set(p_tags), weave.valid_traceparent(p_traceparent), v_found.unmatched
  )
  on conflict (tenant_id, environment_id, idempotency_key) where idempotency_key is not null do nothing;
  if not found then
    -- The key is taken, and weave.append_events has the rules for a repeat.
    select a.id, a.hint into id, hint
    from weave.append_events(
      p_scope.tenant_id, array[p_scope.project_id], array[p_scope.id], array[p_type], array[p_data],
      array[p_idempotency_key], array[p_ordering_key],
      p_tags => array[p_tags], p_traceparents => array[p_traceparent]
    ) a;
    return;
  end if;

  id := v_event;
  if cardinality(v_matches) = 1 and not v_matches[1].ordered then
    -- The usual case. With more subscriptions, one statement for all of them is cheaper.
    v_match := v_matches[1];
    v_delivery := weave.time_ordered_id();
    insert into weave.deliveries (tenant_id, environment_id, id, subscription_id, revision_id, event_id, event_type)
    values (p_scope.tenant_id, p_scope.id, v_delivery, v_match.id, v_match.revision_id, v_event, p_type);
    insert into weave.queue (tenant_id, environment_id, subscription_id, delivery_id, revision_id, event_id)
    values (p_scope.tenant_id, p_scope.id, v_match.id, v_delivery, v_match.revision_id, v_event);
  elsif cardinality(v_matches) > 0 then
    with intents as (
      insert into weave.deliveries
        (tenant_id, environment_id, id, subscription_id, revision_id, event_id, event_type, ordering_key, sequence)
      select
        s.tenant_id, s.environment_id, weave.time_ordered_id(), s.id, s.revision_id, v_event, p_type,
        case when s.ordered then p_ordering_key end,
        case when s.ordered and p_ordering_key is not null then nextval('weave.ordering_sequence') end
      from unnest(v_matches) s
      returning *
    )
    insert into weave.queue
      (tenant_id, environment_id, subscription_id, delivery_id, revision_id, event_id, ordering_key, sequence)
    select tenant_id, environment_id, subscription_id, id, revision_id, event_id, ordering_key, sequence
    from intents;
  end if;
  foreach v_match in array v_matches loop
    hint := hint || concat_ws('/', p_scope.tenant_id, p_scope.id, v_match.id);
  end loop;
end $$;

CREATE FUNCTION weave.append_events(p_tenant uuid, p_projects uuid[], p_environments uuid[], p_types text[], p_data text[], p_idempotency_keys text[] DEFAULT NULL::text[], p_ordering_keys text[] DEFAULT NULL::text[], p_ids uuid[] DEFAULT NULL::uuid[], p_resources uuid[] DEFAULT NULL::uuid[], p_only_subscription uuid DEFAULT NULL::uuid, p_tags jsonb[] DEFAULT NULL::jsonb[], p_traceparents text[] DEFAULT NULL::text[]) RETURNS TABLE(id uuid, deliveries integer, hint text[])
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$
#variable_conflict use_column
declare
  v_now timestamptz := date_trunc('milliseconds', clock_timestamp());
  v_event record;
  v_same boolean;
begin
  if p_resources[1] is not null then
    -- A statement of its own, so that the match below sees a save that this waited for.
    perform pg_advisory_xact_lock_shared(weave.fan_out_lock(p_projects[1]));
  end if;

  for v_event in
    with input as materialized (
      select
        coalesce(i.id, weave.time_ordered_id()) as id,
        i.project_id, i.environment_id, i.type, i.data, i.idempotency_key, i.ordering_key, i.resource_id, i.n,
        weave.tag_set(i.tags) as tags, weave.valid_traceparent(i.traceparent) as traceparent,
        array(
          select d
          from weave.subscriptions d
          where (d.tenant_id, d.project_id) = (p_tenant, i.project_id)
            and d.environment_id between coalesce(i.environment_id, '00000000-0000-0000-0000-000000000000')
                                     and coalesce(i.environment_id, 'ffffffff-ffff-ffff-ffff-ffffffffffff')
            and d.active
            and case
              when p_only_subscription is not null then d.id = p_only_subscription
              when weave.matches(d.event_types, d.wildcard_patterns, i.type, i.resource_id is not null)
                then d.filter is null or (select weave.filterable(i.data, i.tags)) @@ d.filter
            end
        ) as matches
      from unnest(
        p_ids, p_projects, p_environments, p_types, p_data, p_idempotency_keys, p_ordering_keys, p_resources,
        p_tags, p_traceparents
      ) with ordinality
        as i (id, project_id, environment_id, type, data, idempotency_key, ordering_key, resource_id, tags, traceparent, n)
    ), stored as (
      insert into weave.events (
        tenant_id, id, project_id, environment_id, resource_id, emitted_at, type, idempotency_key, ordering_key, data,
        tags, traceparent, unmatched
      )
      select
        p_tenant, i.id, i.project_id, i.environment_id, i.resource_id,
        -- An application event is looked up in time by its id, so the two must agree.
        case when i.resource_id is null then weave.id_time(i.id) else v_now end,
        i.type, i.idempotency_key, i.ordering_key, i.data, i.tags, i.traceparent,
        case when i.resource_id is null and cardinality(i.matches) = 0 then (
          select * from weave.why_unmatched(p_tenant, i.environment_id, i.type)
        ) end
      from input i
      on conflict (tenant_id, environment_id, idempotency_key) where idempotency_key is not null do nothing
      returning id
    ), intents as (
      insert into weave.deliveries
        (tenant_id, environment_id, id, subscription_id, revision_id, event_id, event_type, ordering_key, sequence)
      select
        p_tenant, d.environment_id, weave.time_ordered_id(), d.id, d.revision_id, i.id, i.type,
        case when d.ordered then i.ordering_key end,
        case when d.ordered and i.ordering_key is not null then nextval('weave.ordering_sequence') end
      from input i
      cross join lateral unnest(i.matches) d
      where i.idempotency_key is null or i.id in (select id from stored)
      returning *
    ), queued as (
      insert into weave.queue
        (tenant_id, environment_id, subscription_id, delivery_id, revision_id, event_id, ordering_key, sequence)
      select tenant_id, environment_id, subscription_id, id, revision_id, event_id, ordering_key, sequence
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
      -- Release 0.1.0 stored data with the white space around it. An old snapshot can see a removed event
      -- beside the one that has its key now.
      select
        e.id,
        (e.type, weave.trim_json(e.data), e.ordering_key, e.tags) is not distinct from
          (p_types[v_event.n], p_data[v_event.n], p_ordering_keys[v_event.n], weave.tag_set(p_tags[v_event.n])),
        (select count(distinct d.subscription_id) from weave.deliveries d where (d.tenant_id, d.event_id) = (e.tenant_id, e.id))
      into id, v_same, deliveries
      from weave.events e
      where (e.tenant_id, e.environment_id, e.idempotency_key)
          = (p_tenant, p_environments[v_event.n], p_idempotency_keys[v_event.n])
      order by e.emitted_at desc
      limit 1;
      if not found then
        -- Retention or erasure has just removed the event that held the key.
        select * into id, deliveries, hint from weave.append_events(
          p_tenant, array[p_projects[v_event.n]], array[p_environments[v_event.n]], array[p_types[v_event.n]],
          array[p_data[v_event.n]], array[p_idempotency_keys[v_event.n]], array[p_ordering_keys[v_event.n]],
          p_tags => array[p_tags[v_event.n]], p_traceparents => array[p_traceparents[v_event.n]]
        );
        return next;
        continue;
      elsif not v_same then
        raise exception 'WV-IDEMPOTENCY-CONFLICT: this idempotency key already names event %, which has other content', id
          using errcode = 'WV409',
                detail = format('Event %s of the call.', v_event.n),
                hint = 'Repeat the same type, data, ordering key and tags, or use a new idempotency key.';
      end if;
      hint := '{}';
    end if;
    return next;
  end loop;
end $$;

CREATE FUNCTION weave.applied_migrations(p_release text DEFAULT '0.1.0'::text) RETURNS SETOF text
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
declare
  v_schema weave.schema_release;
begin
  select * into v_schema from weave.schema_release;
  if weave.is_before(p_release, v_schema.oldest_release_served) then
    raise exception 'This is Weave Outbox %, but the database was upgraded to % and needs % or later. Run the newer release.',
      p_release, v_schema.release, v_schema.oldest_release_served
      using errcode = 'WV426';
  end if;
  return query select name from weave.migrations;
  if weave.is_before(p_release, v_schema.release) then
    return next 'a later release';
  end if;
end $$;

CREATE FUNCTION weave.apply_signals(p_signals json) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  v_signal record;
  v_failure record;
  v_current uuid;
  v_old weave.flows;
  f weave.flows;
begin
  for v_signal in
    select *
    from json_to_recordset(p_signals) as s (
      "tenantId" uuid, "environmentId" uuid, "subscriptionId" uuid, acknowledged boolean, failures json
    )
    order by 1, 2, 3
  loop
    select * into v_old from weave.flows
    where (tenant_id, environment_id, subscription_id)
        = (v_signal."tenantId", v_signal."environmentId", v_signal."subscriptionId")
    for no key update;
    f := case when v_signal.acknowledged then weave.after_acknowledgment(v_old) else v_old end;

    if v_signal.failures is not null then
      select revision_id into v_current from weave.subscriptions
      where (tenant_id, environment_id, id) = (f.tenant_id, f.environment_id, f.subscription_id);
      -- A late failure with settings that have since been replaced says nothing about the new ones.
      for v_failure in
        select *
        from json_to_recordset(v_signal.failures)
          as r ("deliveryId" uuid, "revisionId" uuid, status integer, reason text, "mayHold" boolean, gone boolean)
        where weave.revision_to_use(f.tenant_id, r."revisionId", v_current) = r."revisionId"
      loop
        f.failed_at := now();
        f.failed_status := v_failure.status;
        f.failed_reason := v_failure.reason;
        if not v_failure.gone then
          f := weave.after_failure(f, v_failure."deliveryId", v_failure.status, v_failure."mayHold");
        elsif f.pause_reason is null and v_failure."revisionId" = v_current then
          f.pauses := weave.with_pause(f.pauses, true);
          f.pause_reason := 'gone';
        end if;
      end loop;
    end if;

    if f is distinct from v_old then
      update weave.flows
      set (
        failures, down_streak, failed_at, failed_status, failed_reason, failing_since, silent_since, recovered_at,
        probe_at, early_probe_at, early_probe_after, pauses, pause_reason
      ) = (
        f.failures, f.down_streak, f.failed_at, f.failed_status, f.failed_reason, f.failing_since, f.silent_since, f.recovered_at,
        f.probe_at, f.early_probe_at, f.early_probe_after, f.pauses, f.pause_reason
      )
      where (tenant_id, environment_id, subscription_id) = (f.tenant_id, f.environment_id, f.subscription_id);
    end if;
  end loop;
end $$;

CREATE FUNCTION weave.as_id(p_reference text) RETURNS uuid
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN (p_reference ~* '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$'::text) THEN (p_reference)::uuid ELSE NULL::uuid END;

CREATE FUNCTION weave.attend(p_starting boolean) RETURNS void
    LANGUAGE sql
    AS $$
  update weave.dispatch_control
  set attended_at = now(),
      outages = case
        when p_starting or attended_at < now() - interval '3 seconds'
        then weave.condensed(outages + tstzmultirange(tstzrange(attended_at, now())))
        else outages
      end
  where singleton and attended_at < now()
$$;

CREATE FUNCTION weave.authenticate(p_sha256 text[], p_tenants text[], p_projects text[], p_environments text[]) RETURNS SETOF json
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
begin
  return query
  select (
    select json_build_object(
      'tokenId', k.id,
      'principalId', who.id,
      'principalName', who.name,
      'isPerson', who.kind = 'person',
      'scope', json_build_object('tenantId', t.id, 'projectId', s.project_id, 'environmentId', s.environment_id),
      'scopeName', concat_ws('/', t.name, s.project_name, s.environment_name),
      'grants', array(
        select json_build_object(
          'role', g.role, 'tenantId', nullif(g.tenant_id, '00000000-0000-0000-0000-000000000000'),
          'projectId', g.project_id, 'environmentId', g.environment_id, 'resources', g.resources
        )
        from weave.grants g
        where g.tenant_id in (who.tenant_id, t.id) and g.principal_id = who.id and g.revoked_at is null
      )
    )
    from weave.tokens k
    join weave.principals who on who.id = k.principal_id
    left join lateral (
      select id, name from weave.tenants where id = weave.as_id(r.tenant)
      union all
      select id, name from weave.tenants where name = r.tenant
      limit 1
    ) t on true
    cross join lateral weave.resolve_scope(t.id, r.project, r.environment) s
    where k.sha256 = decode(r.sha256, 'hex')
      and k.revoked_at is null
      and coalesce(k.expires_at > now(), true)
      and who.deactivated_at is null
  )
  from unnest(p_sha256, p_tenants, p_projects, p_environments) as r (sha256, tenant, project, environment);
end $$;

CREATE FUNCTION weave.authenticate_portal_link(p_sha256 bytea, p_tenant text, p_project text, p_environment text) RETURNS json
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
  select json_build_object(
    'link', json_build_object(
      'id', l.id, 'event_types', l.event_types, 'expires_at', l.expires_at,
      'read_only', l.read_only, 'return_url', l.return_url, 'actor', l.actor
    ),
    'environmentId', l.environment_id,
    'maker', maker,
    'subscriptionIds', array(
      select s.id
      from weave.subscriptions s
      join weave.revisions r on (r.tenant_id, r.environment_id, r.id) = (s.tenant_id, s.environment_id, s.revision_id)
      where (s.tenant_id, s.environment_id) = (l.tenant_id, l.environment_id) and r.portal
    )
  )
  from weave.portal_links l
  cross join weave.portal_link_maker(l, p_tenant, p_project, p_environment) as maker
  where l.sha256 = p_sha256 and l.revoked_at is null and l.expires_at > now() and maker is not null
$$;

CREATE FUNCTION weave.backlog_batch(p_tenant uuid, p_environment uuid, p_subscription uuid, p_after uuid, OUT deliveries uuid[], OUT last uuid) RETURNS record
    LANGUAGE sql STABLE
    AS $$
  select
    array_agg(delivery_id) filter (where subscription_id = p_subscription),
    case when count(*) = 5000 then max(delivery_id::text collate "C")::uuid end
  from (
    select delivery_id, subscription_id from weave.queue
    where (tenant_id, environment_id) = (p_tenant, p_environment)
      and delivery_id > coalesce(p_after, '00000000-0000-0000-0000-000000000000')
    order by delivery_id
    limit 5000
  ) stretch
$$;

CREATE FUNCTION weave.beat(p_dispatcher uuid, p_alive_for_ms integer, p_starting boolean) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
  select weave.attend(p_starting) where p_alive_for_ms > 0;

  insert into weave.heartbeats values (p_dispatcher, now() + p_alive_for_ms * interval '1 millisecond')
  on conflict (dispatcher_id) do update set alive_until = excluded.alive_until;

  delete from weave.heartbeats
  where dispatcher_id in (select dispatcher_id from weave.heartbeats where alive_until <= now() for update skip locked);
$$;

CREATE TABLE weave.revisions (
    tenant_id uuid NOT NULL,
    id uuid DEFAULT weave.time_ordered_id() NOT NULL,
    project_id uuid NOT NULL,
    environment_id uuid NOT NULL,
    subscription_id uuid NOT NULL,
    name text NOT NULL,
    revision integer NOT NULL,
    connection_id uuid,
    binding_id uuid,
    principal_id uuid NOT NULL,
    signing_slot text,
    url text,
    path text NOT NULL,
    event_types text[] NOT NULL,
    statuses integer[],
    format text NOT NULL,
    envelope boolean DEFAULT true NOT NULL,
    header_prefix text DEFAULT 'webhook'::text NOT NULL,
    retry jsonb NOT NULL,
    give_up_seconds double precision GENERATED ALWAYS AS (((retry ->> 'give_up_seconds'::text))::double precision) STORED,
    timeout_seconds double precision,
    rate_limit_per_second double precision,
    ordered boolean DEFAULT false NOT NULL,
    portal boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    kind text NOT NULL,
    description text,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    disable_after_days double precision,
    changed_by uuid,
    changed_through text DEFAULT 'api'::text NOT NULL,
    changes text[] DEFAULT '{}'::text[] NOT NULL,
    signing text DEFAULT 'hmac'::text NOT NULL,
    auth jsonb,
    tls jsonb,
    keep_responses boolean DEFAULT false NOT NULL,
    send_traceparent boolean DEFAULT false NOT NULL,
    own_header_names text[],
    defaults jsonb DEFAULT '{}'::jsonb NOT NULL,
    filter json,
    filter_path text,
    CONSTRAINT format_is_known CHECK ((format = ANY (ARRAY['standard'::text, 'weave'::text, 'plain'::text, 'cloudevents'::text, 'slack'::text]))),
    CONSTRAINT kind_has_its_address CHECK (
CASE kind
    WHEN 'url'::text THEN ((url IS NOT NULL) AND (num_nonnulls(connection_id, binding_id, signing_slot) = 0))
    WHEN 'reviewed'::text THEN ((url IS NULL) AND (num_nulls(connection_id, binding_id, signing_slot) = 0))
    ELSE false
END),
    CONSTRAINT only_a_url_has_credentials CHECK (((kind = 'url'::text) OR ((auth IS NULL) AND (tls IS NULL)))),
    CONSTRAINT only_a_url_keeps_responses CHECK (((kind = 'url'::text) OR (NOT keep_responses))),
    CONSTRAINT signing_suits_format CHECK (((signing = 'hmac'::text) OR ((signing = 'ed25519'::text) AND (kind = 'url'::text) AND (format <> ALL (ARRAY['weave'::text, 'plain'::text])))))
);

ALTER TABLE ONLY weave.revisions FORCE ROW LEVEL SECURITY;

CREATE FUNCTION weave.binding_state(r weave.revisions) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return (
    select case
      when b.revoked_at is null and b.source_fingerprint = weave.source_fingerprint(r) and (
        select e.deleted_at is null from weave.environments e where e.id = r.environment_id
      ) then 'intact'
      else 'revoked'
    end
    from weave.source_bindings b
    where (b.tenant_id, b.environment_id, b.id) = (r.tenant_id, r.environment_id, r.binding_id)
  );
end $$;

CREATE FUNCTION weave.blames_event(f weave.flows, p_delivery uuid, p_status integer) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
begin
  if p_status is null or f.recovered_at is null then
    return false;
  end if;
  return weave.has_just_recovered(f.recovered_at) or (
    select a.http_status = p_status and a.finished_at <= f.recovered_at from weave.attempts a
    where (a.tenant_id, a.environment_id, a.delivery_id) = (f.tenant_id, f.environment_id, p_delivery)
    order by a.generation desc
    limit 1
  ) is true;
end $$;

CREATE TABLE weave.subscriptions (
    tenant_id uuid NOT NULL,
    environment_id uuid NOT NULL,
    id uuid DEFAULT weave.time_ordered_id() NOT NULL,
    project_id uuid NOT NULL,
    name text NOT NULL,
    revision_id uuid,
    active boolean DEFAULT true NOT NULL,
    event_types text[] DEFAULT '{}'::text[] NOT NULL,
    wildcard_patterns text[] DEFAULT '{}'::text[] NOT NULL,
    ordered boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    enabled_at timestamp with time zone,
    deleted_at timestamp with time zone,
    filter jsonpath
)
WITH (vacuum_truncate='false');

ALTER TABLE ONLY weave.subscriptions FORCE ROW LEVEL SECURITY;

CREATE FUNCTION weave.block_followers(p_flow weave.flows, s weave.subscriptions, p_locations tid[]) RETURNS tid[]
    LANGUAGE plpgsql
    AS $$
declare
  v_heads tid[];
begin
  if not p_flow.ever_ordered then
    return p_locations;
  end if;
  with examined as materialized (
    select given.location, q.ordering_key is not null and weave.keeps_order(s, q.revision_id) and (
      exists (
        select from weave.queue ahead
        where (ahead.tenant_id, ahead.subscription_id, ahead.ordering_key) = (s.tenant_id, s.id, q.ordering_key)
          and ahead.sequence < q.sequence
      ) or exists (
        select from weave.incidents ahead
        where (ahead.tenant_id, ahead.subscription_id, ahead.ordering_key) = (s.tenant_id, s.id, q.ordering_key)
          and ahead.sequence < q.sequence
          and ahead.closed_at is null
      )
    ) as behind
    from unnest(p_locations) as given (location)
    cross join lateral (
      select q.ordering_key, q.sequence, q.revision_id from weave.queue q where q.ctid = given.location limit 1
    ) q
  ), blocked as (
    update weave.queue q set blocked = true, due = 'infinity'
    from examined e
    where q.ctid = e.location and e.behind
  )
  select array(select location from examined where not behind) into v_heads;
  return v_heads;
end $$;

CREATE FUNCTION weave.breaker_holds(f weave.flows) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
begin
  if f.probe_at is null or f.probe_at <= now() then
    return false;
  elsif f.early_probe_at <= now() then
    return not exists (select from weave.newest_untried(f, f.early_probe_after, 1000));
  end if;
  return true;
end $$;

CREATE FUNCTION weave.cause_to_disable(f weave.flows) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  select case
    when f.pause_reason = 'gone' and date_part(
      'epoch', now() - greatest((select max(lower(pause)) from unnest(f.pauses) as pause), s.enabled_at)
    ) >= r.seconds then 'gone'
    when f.failing_since is not null and weave.counted_seconds(
      greatest(f.failing_since, s.enabled_at), f.failed_at, f.pauses + weave.idle_time()
    ) >= r.seconds then 'failing'
  end
  from weave.subscriptions s
  cross join lateral (
    select r.disable_after_days * 86400 as seconds from weave.revisions r
    where (r.tenant_id, r.id) = (s.tenant_id, s.revision_id) and r.disable_after_days is not null
    limit 1
  ) r
  where (s.tenant_id, s.environment_id, s.id) = (f.tenant_id, f.environment_id, f.subscription_id) and s.active
$$;

CREATE FUNCTION weave.check_and_emit(scope text, type text, data json, idempotency_key text, ordering_key text, create_scope boolean, tags text[], traceparent text) RETURNS uuid
    LANGUAGE plpgsql
    AS $_$
declare
  v_data text := data::text;
  v_tags jsonb;
  v_fault text;
  v_scope weave.environments;
  v_event record;
  v_woke boolean;
begin
  v_data := weave.trim_json(v_data);
  -- PostgreSQL prepares each expression again in every transaction that reaches it, so the rare ones stand apart.
  if type is null or length(type) > 200 or type !~ '^[][A-Za-z0-9_-]+([./: ][][A-Za-z0-9_-]+)*$' then
    v_fault := 'type must be up to 200 characters, such as invoice.settled: words of letters, digits, _ - [ and ], joined by . / : or a space';
  elsif type like any ('{weave.%, run.transition, definition.published, activation.activated, activation.retired}') then
    v_fault := format('type %s is reserved for Weave''s own events; choose another', type);
  elsif data is null then
    v_fault := 'data is SQL null; pass JSON, such as ''{}'' or ''null''';
  elsif octet_length(v_data) > 512 then
    v_fault := case
      when octet_length(v_data) > 1048576 then 'data is larger than 1 MiB; send a reference to it instead'
      when weave.nests_deeper_than(v_data, 256) then 'data is nested more than 256 levels deep; flatten it'
    end;
  end if;
  if v_fault is null and coalesce(idempotency_key, ordering_key) is not null then
    v_fault := case
      when length(idempotency_key) not between 1 and 255 then 'idempotency_key must have 1 to 255 characters, or be null'
      when length(ordering_key) not between 1 and 255 then 'ordering_key must have 1 to 255 characters, or be null'
    end;
  end if;
  if v_fault is null and tags is not null then
    v_tags := to_jsonb(tags);
    v_fault := case
      when cardinality(tags) > 10 or array_ndims(tags) > 1 then 'tags must be a list of at most 10'
      when exists (select from unnest(tags) as tag where tag is null or length(tag) not between 1 and 255)
        then 'each tag must have 1 to 255 characters'
    end;
  end if;
  if v_fault is not null then
    raise exception 'WV-VALIDATION: %', v_fault using errcode = 'WV422';
  end if;

  v_scope := weave.find_scope(scope, create_scope);
  if v_scope.id is null then
    return null;
  end if;

  v_event := weave.append_event(v_scope, type, v_data, idempotency_key, ordering_key, v_tags, traceparent);

  -- If it cannot, the event is found by the quick polling that follows other work, or at worst by the regular poll.
  v_woke := weave.try_to_wake(v_event.hint);
  return v_event.id;
end $_$;

CREATE FUNCTION weave.claim(p_tenants uuid[], p_environments uuid[], p_subscriptions uuid[], p_wanted integer[], p_after uuid[], p_byte_ceilings integer[], p_lease_ms integer, p_http_ms integer) RETURNS TABLE(turn integer, wait_ms double precision, delivery_id uuid, event_id uuid, parked_code text, token uuid, revision_id uuid, terms json, attempts integer, dropped_attempts integer, granted_attempts integer, last_outcome text, give_up_in_ms double precision, ordered boolean, event_type text, emitted_at_ms double precision, resource_id uuid, project_wide boolean, traceparent text, data text, bytes integer)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET join_collapse_limit TO '1'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_incremental_sort TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
#variable_conflict use_column
declare
  v_idle tstzmultirange := weave.idle_time();
begin
  if upper_inf(v_idle) then
    return;
  end if;

  return query
  with turns as materialized (
    select t.*, s.current_id, f.*, case
      when f.controlled then weave.admit(t.tenant_id, t.environment_id, t.subscription_id, t.wanted, f.idle)
    end as admission
    from unnest(p_tenants, p_environments, p_subscriptions, p_wanted, p_after, p_byte_ceilings) with ordinality
      as t (tenant_id, environment_id, subscription_id, wanted, after, byte_ceiling, n)
    cross join lateral (
      select f.pauses + v_idle as idle, f.unordered_at, weave.is_controlled(f) as controlled
      from weave.flows f
      where (f.tenant_id, f.environment_id, f.subscription_id) = (t.tenant_id, t.environment_id, t.subscription_id)
      limit 1
    ) f
    cross join lateral (
      select s.revision_id as current_id from weave.subscriptions s
      where (s.tenant_id, s.environment_id, s.id) = (t.tenant_id, t.environment_id, t.subscription_id)
      limit 1
    ) s
  ), picked as materialized (
    select
      *,
      case when data is not null then gen_random_uuid() end as token,
      case when seconds_left <= 0 then weave.give_up(location) end as parked_code
    from (
      select
        t.n, t.tenant_id, (t.admission).wait_ms, q.*, e.*,
        sum(octet_length(e.data)) over (rows unbounded preceding) - octet_length(e.data) < t.byte_ceiling as fits
      from turns t
      left join lateral (
        select
          location, (q).delivery_id, (q).event_id, (q).attempts, (q).dropped_attempts, (q).granted_attempts,
          (q).last_outcome, (q).ordering_key is not null as ordered, r.*
        from (
          select * from (
            select q.ctid as location, q from weave.queue q
            where not t.controlled
              and q.due is null
              and (q.tenant_id, q.environment_id, q.subscription_id) = (t.tenant_id, t.environment_id, t.subscription_id)
              and q.delivery_id > coalesce(t.after, '00000000-0000-0000-0000-000000000000')
            order by q.delivery_id
            limit t.wanted
            for update skip locked
          ) free
          union all
          select * from (
            select q.ctid, q from weave.queue q
            where t.controlled and q.ctid = any ((t.admission).admitted) and num_nulls(q.due) = 1
            for update
          ) admitted
        ) locked
        cross join lateral (
          select r.id as revision_id, r.timeout_seconds, weave.seconds_to_give_up(q, r, t.unordered_at, t.idle) as seconds_left
          from weave.revisions r
          where (r.tenant_id, r.id) = (t.tenant_id, weave.revision_to_use(t.tenant_id, (q).revision_id, t.current_id))
          limit 1
        ) r
      ) q on true
      left join lateral (
        select e.type, e.emitted_at, e.resource_id, e.environment_id is null as project_wide, e.traceparent, e.data
        from weave.events e
        where (e.tenant_id, e.id) = (t.tenant_id, q.event_id) and coalesce(q.seconds_left > 0, true)
        limit 1
      ) e on true
    ) examined
    where fits is not false
  ), leased as (
    update weave.queue q
    set lease_token = p.token,
        leased_at = now(),
        leased_revision_id = nullif(p.revision_id, q.revision_id),
        due = clock_timestamp()
          + (p_lease_ms + greatest(0, p.timeout_seconds * 1000 - p_http_ms)) * interval '1 millisecond'
    from (select location, token, revision_id, timeout_seconds from picked where token is not null offset 0) p
    where q.ctid = p.location
    returning p.token, p.revision_id
  )
  select
    n::integer, case when parked_code is not null then 0 else wait_ms end, delivery_id, event_id, parked_code,
    token, revision_id,
    case when token in (select (array_agg(l.token))[1] from leased l group by l.revision_id) then (
      select r.terms from weave.sending_terms r where (r.tenant_id, r.revision_id) = (p.tenant_id, p.revision_id)
    ) end,
    attempts, dropped_attempts, granted_attempts, last_outcome, 1000 * seconds_left, ordered,
    type, round(1000 * date_part('epoch', emitted_at)), resource_id, project_wide, traceparent, data, octet_length(data)
  from picked p
  where case
    when token is null then num_nonnulls(parked_code, wait_ms) > 0
    -- A row rewritten since this statement began was locked, but the update cannot see it. A later claim takes it.
    else token in (select l.token from leased l)
  end;
end $$;

CREATE FUNCTION weave.close_backlog(p_tenant uuid, p_environment uuid, p_subscription uuid, p_after uuid) RETURNS uuid
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    AS $$
  with closed as (
    update weave.incidents set closed_at = now()
    where ctid = any (array(
      select ctid from weave.incidents
      where (tenant_id, subscription_id) = (p_tenant, p_subscription) and closed_at is null
        and delivery_id > coalesce(p_after, '00000000-0000-0000-0000-000000000000')
        and exists (
          select from weave.subscriptions s
          where (s.tenant_id, s.environment_id, s.id) = (p_tenant, p_environment, p_subscription) and s.deleted_at is not null
        )
      order by delivery_id
      limit 5000
      for update
    ))
    returning delivery_id
  )
  select max(delivery_id::text collate "C")::uuid from closed
$$;

CREATE FUNCTION weave.close_deliveries(p_tenant uuid, p_deliveries uuid[]) RETURNS SETOF uuid
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
declare
  v_incidents weave.incidents[];
  v_others uuid[];
begin
  perform weave.lock_flows_of(p_tenant, p_deliveries);
  with closed as (
    update weave.incidents i set closed_at = now()
    where tenant_id = p_tenant and delivery_id = any (p_deliveries) and num_nulls(closed_at) = 1
    returning i
  )
  select array(select i from closed) into v_incidents;
  return query select delivery_id from unnest(v_incidents);

  v_others := array(select unnest(p_deliveries) except select delivery_id from unnest(v_incidents));
  return query select weave.close_queued(p_tenant, weave.lock_queued(p_tenant, v_others));

  perform weave.unblock_key(p_tenant, subscription_id, ordering_key)
  from (select distinct subscription_id, ordering_key from unnest(v_incidents) where ordering_key is not null) freed;
end $$;

CREATE FUNCTION weave.close_queued(p_tenant uuid, p_deliveries uuid[]) RETURNS SETOF uuid
    LANGUAGE plpgsql
    AS $$
declare
  v_rows weave.queue[];
  v_leased uuid[];
begin
  with wanted as materialized (
    select q.*
    from unnest(p_deliveries) as given (id)
    cross join lateral (select * from weave.deliveries d where (d.tenant_id, d.id) = (p_tenant, given.id) limit 1) d
    cross join lateral (
      select q.ctid as location, q.leased_at, q.closed_at from weave.queue q
      where (q.tenant_id, q.environment_id, q.delivery_id) = (d.tenant_id, d.environment_id, d.id)
      limit 1
    ) q
  ), removed as (
    delete from weave.queue q where ctid = any (array(select location from wanted where leased_at is null))
    returning q
  ), marked as (
    update weave.queue set closed_at = now()
    where ctid = any (array(select location from wanted where leased_at is not null and closed_at is null))
    returning delivery_id
  )
  select array(select q from removed), array(select delivery_id from marked) into v_rows, v_leased;

  perform weave.file_as_closed(v_rows);
  return query select delivery_id from unnest(v_rows) union all select unnest(v_leased);
end $$;

CREATE FUNCTION weave.commit_events(p_tenant uuid, p_projects uuid[], p_environments uuid[], p_types text[], p_data text[], p_idempotency_keys text[], p_ordering_keys text[], p_tags jsonb[], p_traceparents text[], OUT events json, OUT unsent_hints text[]) RETURNS record
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET lock_timeout TO '50ms'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
declare
  v_event record;
  v_events json[];
  v_hints text[] := '{}';
begin
  for v_event in
    select * from weave.append_events(
      p_tenant, p_projects, p_environments, p_types, p_data, p_idempotency_keys, p_ordering_keys,
      p_tags => p_tags, p_traceparents => p_traceparents
    )
  loop
    v_events := array_append(v_events, json_build_object('id', v_event.id, 'deliveries', v_event.deliveries));
    -- More than this many are not sent by name.
    if cardinality(v_hints) <= 64 and not v_hints @> v_event.hint then
      v_hints := v_hints || v_event.hint;
    end if;
  end loop;
  events := array_to_json(v_events);
  unsent_hints := case when weave.try_to_wake(v_hints) then '{}' else v_hints end;
end $$;

CREATE FUNCTION weave.condensed(p_periods tstzmultirange) RETURNS tstzmultirange
    LANGUAGE sql STABLE
    AS $$
  with periods as (
    select period, upper(period) - lower(period) as length, lead(lower(period)) over (order by period) as next_start
    from unnest(p_periods) as period
  )
  select coalesce((
    select p_periods - tstzmultirange(period) + tstzmultirange(tstzrange(
      next_start - make_interval(secs => date_part('epoch', length)), next_start
    ))
    from periods
    where next_start is not null and (select count(*) from periods) > 32
    order by least(length, next_start - upper(period))
    limit 1
  ), p_periods)
$$;

CREATE FUNCTION weave.count_cheaply(p_table regclass, p_condition text) RETURNS double precision
    LANGUAGE plpgsql
    AS $_$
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
end $_$;

CREATE FUNCTION weave.counted_seconds(p_from timestamp with time zone, p_until timestamp with time zone, p_idle tstzmultirange) RETURNS double precision
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$
begin
  return date_part('epoch', p_until - p_from) - coalesce((
    select date_part('epoch', sum(upper(period) - lower(period)))
    from unnest(p_idle * tstzmultirange(tstzrange(least(p_from, p_until), p_until))) as period
  ), 0);
end $$;

CREATE FUNCTION weave.delete_scope(p_tenant uuid, p_project uuid, p_environment uuid) RETURNS TABLE(id uuid, name text, deleted_at timestamp with time zone)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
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

CREATE FUNCTION weave.delivered_at(p_tenant uuid, p_environment uuid, p_delivery uuid) RETURNS timestamp with time zone
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return (
    select finished_at from weave.attempts
    where (tenant_id, environment_id, delivery_id) = (p_tenant, p_environment, p_delivery) and outcome = 'ACK'
    order by generation
    limit 1
  );
end $$;

CREATE FUNCTION weave.disable_abandoned() RETURNS TABLE(environment_id uuid, name text, cause text)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    AS $$
#variable_conflict use_column
declare
  v_flow weave.flows;
  s weave.subscriptions;
  v_cause text;
begin
  select * into v_flow from weave.flows f
  where (f.failing_since is not null or f.pause_reason = 'gone') and weave.cause_to_disable(f) is not null
  limit 1;
  if not found then
    return;
  end if;

  -- The locks of an edit, in its order. An edit, an acknowledgment or another dispatcher may have come first.
  select * into s from weave.subscriptions
  where (tenant_id, environment_id, id) = (v_flow.tenant_id, v_flow.environment_id, v_flow.subscription_id);
  perform weave.lock_projects(s.tenant_id, array[s.project_id]);
  select * into s from weave.subscriptions
  where (tenant_id, environment_id, id) = (s.tenant_id, s.environment_id, s.id)
  for no key update;
  select * into v_flow from weave.flows
  where (tenant_id, environment_id, subscription_id) = (s.tenant_id, s.environment_id, s.id)
  for no key update;
  v_cause := weave.cause_to_disable(v_flow);
  if v_cause is null then
    return;
  end if;

  update weave.subscriptions set active = false where (tenant_id, environment_id, id) = (s.tenant_id, s.environment_id, s.id);
  insert into weave.audit_records (tenant_id, project_id, environment_id, principal_id, actor, action, resource_id, details)
  select
    r.tenant_id, r.project_id, r.environment_id, r.principal_id, 'outbox-dispatcher', 'subscription.disable', r.id,
    jsonb_build_object('name', s.name, 'cause', v_cause, 'disable_after_days', r.disable_after_days)
  from weave.revisions r
  where (r.tenant_id, r.id) = (s.tenant_id, s.revision_id);
  perform weave.announce(s.tenant_id, s.environment_id, s.id, 'weave.destination.disabled', v_cause);
  return query select s.environment_id, s.name, v_cause;
end $$;

CREATE FUNCTION weave.due_work(OUT waiting integer, OUT sending integer) RETURNS record
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
  select
    coalesce(sum(q.waiting) filter (
      where f.pause_reason is null
        and not weave.breaker_holds(f)
        and not (select upper_inf(pauses) from weave.dispatch_control where singleton)
    ), 0),
    coalesce(sum(q.sending), 0)
  from (
    select tenant_id, environment_id, subscription_id, count(*) - count(leased_at) as waiting, count(leased_at) as sending
    from weave.queue
    where due is null or due <= now() or leased_at is not null
    group by tenant_id, environment_id, subscription_id
  ) q
  join weave.flows f using (tenant_id, environment_id, subscription_id)
$$;

CREATE FUNCTION weave.emit(scope text, type text, data json, idempotency_key text DEFAULT NULL::text, ordering_key text DEFAULT NULL::text, create_scope boolean DEFAULT false) RETURNS uuid
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$
begin
  return weave.check_and_emit(scope, type, data, idempotency_key, ordering_key, create_scope, null, null);
end $$;

CREATE FUNCTION weave.emit(scope text, type weave.event_type, data jsonb, idempotency_key text DEFAULT NULL::text, ordering_key text DEFAULT NULL::text, create_scope boolean DEFAULT false) RETURNS uuid
    LANGUAGE sql
    RETURN weave.emit(scope, (type)::text, (data)::json, idempotency_key, ordering_key, create_scope);

CREATE FUNCTION weave.emit(scope weave.scope_reference, type text, data json, idempotency_key text DEFAULT NULL::text, ordering_key text DEFAULT NULL::text, create_scope boolean DEFAULT false, tags text[] DEFAULT NULL::text[], traceparent text DEFAULT NULL::text) RETURNS uuid
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$
begin
  return weave.check_and_emit(scope, type, data, idempotency_key, ordering_key, create_scope, tags, traceparent);
end $$;

CREATE FUNCTION weave.emit(scope weave.scope_reference, type weave.event_type, data jsonb, idempotency_key text DEFAULT NULL::text, ordering_key text DEFAULT NULL::text, create_scope boolean DEFAULT false, tags text[] DEFAULT NULL::text[], traceparent text DEFAULT NULL::text) RETURNS uuid
    LANGUAGE sql
    RETURN weave.emit(scope, (type)::text, (data)::json, idempotency_key, ordering_key, create_scope, tags, traceparent);

CREATE PROCEDURE weave.emit_in_transaction(IN scope text, IN type text, IN data text, IN idempotency_key text, IN ordering_key text, IN create_scope boolean, IN tags text, IN traceparent text, INOUT xid text, OUT id text)
    LANGUAGE plpgsql
    AS $$
declare
  v_refusal pg_catalog.text;
  v_inside boolean;
  v_tags pg_catalog.text[];
begin
  if xid is not null then
    v_inside := xid = pg_catalog.pg_current_xact_id_if_assigned()::pg_catalog.text;
  elsif pg_catalog.pg_current_xact_id_if_assigned() is not null then
    -- An earlier statement of this transaction has written something, which is the usual case.
    v_inside := true;
  else
    -- Under an exception handler both commands always fail, and end nothing. In a transaction block they fail
    -- for that one reason, in the same words. Outside one, each gets further and has a message of its own.
    begin
      commit;
    exception when invalid_transaction_termination then
      v_refusal := sqlerrm;
    end;
    begin
      rollback;
    exception when invalid_transaction_termination then
      v_inside := sqlerrm = v_refusal;
    end;
  end if;

  if v_inside then
    if tags is not null then
      v_tags := array(select pg_catalog.json_array_elements_text(tags::pg_catalog.json));
    end if;
    id := weave.emit(scope, type, data::pg_catalog.json, idempotency_key, ordering_key, create_scope, v_tags, traceparent);
    xid := pg_catalog.pg_current_xact_id();
  else
    xid := null;
  end if;
end $$;

CREATE FUNCTION weave.emitted() RETURNS TABLE(id uuid, scope text, type text, data json, idempotency_key text, ordering_key text, tags text[])
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$
#variable_conflict use_column
declare
  v_xid constant bigint := pg_current_xact_id_if_assigned()::text;
  -- Ids sort by time, so only events as young as the transaction are read. The server's clock may be set back.
  v_slack constant interval := '5 seconds';
  v_first constant uuid := weave.time_ordered_id(transaction_timestamp() - v_slack);
  v_last constant uuid := weave.time_ordered_id(clock_timestamp() + v_slack);
begin
  if v_xid is null then
    return;
  end if;

  return query
  select
    e.id,
    weave.scope_path(t.id, e.project_id, e.environment_id),
    e.type, e.data::json, e.idempotency_key, e.ordering_key, coalesce(e.tags, '{}')
  from weave.tenants t
  cross join lateral (
    -- xmin has only the low 32 bits of its transaction's number. A savepoint's number follows its parent's.
    select *, (xmin::text::bigint - v_xid) & x'ffffffff'::bigint as xids_later
    from weave.events
    where tenant_id = t.id and id between v_first and v_last and num_nulls(resource_id) = 1
    offset 0
  ) e
  where case when e.xids_later < 2 ^ 31 then pg_xact_status((v_xid + e.xids_later)::text::xid8) = 'in progress' end
  order by e.id;
end $$;

CREATE FUNCTION weave.environment_named(p_tenant uuid, p_project uuid, p_name text) RETURNS SETOF weave.environments
    LANGUAGE sql STABLE
    AS $$
  select * from weave.environments
  where (tenant_id, project_id) = (p_tenant, p_project) and name = p_name
  order by deleted_at desc nulls first
  limit 1
$$;

CREATE FUNCTION weave.erase_event(p_tenant uuid, p_environment uuid, p_event uuid) RETURNS TABLE(id uuid, type text, deliveries json)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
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

  perform weave.remove_events(p_tenant, array[p_event]);
  return next;
end $$;

CREATE FUNCTION weave.erase_events(p_tenant uuid, p_events uuid[]) RETURNS integer
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
declare
  v_events uuid[];
begin
  perform weave.lock_flows_of_events(p_tenant, p_events);
  v_events := array(
    select id from weave.events
    where tenant_id = p_tenant and id = any (p_events) and resource_id is null
    order by id
    for update
  );
  return (weave.remove_events(p_tenant, v_events)).events;
end $$;

CREATE FUNCTION weave.events_between(p_tenant uuid, p_after uuid, p_before uuid, p_limit integer) RETURNS TABLE(id uuid, place uuid)
    LANGUAGE sql STABLE
    AS $$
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

CREATE FUNCTION weave.expire_events(p_days double precision, p_limit integer) RETURNS TABLE(removed json, totals json)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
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
    -- A backfill may be adding a delivery for a subscription that has none of them yet.
    perform from weave.events where tenant_id = v_tenant and id = any (v_finished) for update;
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

CREATE FUNCTION weave.expired_leases(p_limit integer) RETURNS TABLE(tenant_id uuid, environment_id uuid, subscription_id uuid, delivery_id uuid, token uuid, attempts integer, granted_attempts integer, last_outcome text, ordered boolean, retry jsonb)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET join_collapse_limit TO '1'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_incremental_sort TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
begin
  return query
  select
    q.tenant_id, q.environment_id, q.subscription_id, q.delivery_id, q.lease_token,
    q.attempts, q.granted_attempts, q.last_outcome, q.ordering_key is not null, r.retry
  from weave.queue q
  cross join lateral (
    select * from weave.revisions r
    where (r.tenant_id, r.id) = (q.tenant_id, weave.revision_to_use(q.tenant_id, q.revision_id, (
      select s.revision_id from weave.subscriptions s
      where (s.tenant_id, s.environment_id, s.id) = (q.tenant_id, q.environment_id, q.subscription_id)
    )))
    limit 1
  ) r
  where q.leased_at is not null and q.due <= now()
  order by q.due
  limit p_limit;
end $$;

CREATE FUNCTION weave.fan_out_lock(p_project uuid) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    RETURN ((('01110111011001010110000101110110'::"bit")::bigint << 32) | ((uuid_hash(p_project))::bigint & ('11111111111111111111111111111111'::"bit")::bigint));

CREATE TABLE weave.queue (
    tenant_id uuid NOT NULL,
    environment_id uuid NOT NULL,
    subscription_id uuid NOT NULL,
    delivery_id uuid NOT NULL,
    revision_id uuid NOT NULL,
    event_id uuid NOT NULL,
    due timestamp with time zone,
    leased_at timestamp with time zone,
    sequence bigint,
    lease_token uuid,
    attempts integer DEFAULT 0 NOT NULL,
    granted_attempts integer,
    blocked boolean DEFAULT false NOT NULL,
    last_outcome text,
    ordering_key text,
    leased_revision_id uuid,
    dropped_attempts integer,
    unblocked_at timestamp with time zone,
    lost_seconds double precision,
    granted_at timestamp with time zone,
    closed_at timestamp with time zone,
    CONSTRAINT blocked_waits_behind_its_key CHECK (((NOT blocked) OR ((ordering_key IS NOT NULL) AND (leased_at IS NULL) AND (due IS NOT NULL)))),
    CONSTRAINT key_has_sequence CHECK (((ordering_key IS NULL) = (sequence IS NULL))),
    CONSTRAINT lease_has_token_and_expiry CHECK (
CASE
    WHEN (leased_at IS NULL) THEN (lease_token IS NULL)
    ELSE ((lease_token IS NOT NULL) AND (due IS NOT NULL))
END),
    CONSTRAINT only_a_lease_outlasts_closing CHECK (((closed_at IS NULL) OR (leased_at IS NOT NULL)))
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_threshold='5000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');

ALTER TABLE ONLY weave.queue FORCE ROW LEVEL SECURITY;

CREATE FUNCTION weave.file_as_closed(p_rows weave.queue[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  v_rows weave.queue[] := weave.without_resends(p_rows);
begin
  insert into weave.incidents (
    tenant_id, environment_id, delivery_id, subscription_id, revision_id, parked_at, closed_at,
    attempts, granted_attempts, code, ordering_key, sequence
  )
  select
    tenant_id, environment_id, delivery_id, subscription_id, revision_id, now(), coalesce(closed_at, now()),
    attempts, granted_attempts, 'DELIVERY_CLOSED', ordering_key, sequence
  from unnest(v_rows);

  perform weave.unblock_key(tenant_id, subscription_id, ordering_key)
  from (select distinct tenant_id, subscription_id, ordering_key from unnest(v_rows) where ordering_key is not null) freed;
end $$;

CREATE FUNCTION weave.filterable(p_data text, p_tags jsonb) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
begin
  for v_try in 1..3 loop
    begin
      return jsonb_build_object('data', p_data::jsonb, 'tags', coalesce(p_tags, '[]'));
    exception when data_exception then
      p_data := case v_try when 1 then weave.without_odd_escapes(p_data) else weave.without_vast_numbers(p_data) end;
    end;
  end loop;
  return jsonb_build_object('tags', coalesce(p_tags, '[]'));
end $$;

CREATE FUNCTION weave.find_scope(p_scope text, p_create boolean) RETURNS weave.environments
    LANGUAGE plpgsql
    AS $$
declare
  v_names text[] := string_to_array(p_scope, '/');
  v_tenant uuid;
  v_project weave.projects;
  v_found weave.environments;
  v_deleted boolean;
begin
  if cardinality(v_names) = 3 then
    -- Each pass makes one missing part, or loses the race for it, and then looks again.
    loop
      select id into v_tenant from weave.tenants where name = v_names[1];
      if not found then
        raise exception 'WV-NOT-FOUND: there is no tenant named "%"', v_names[1]
          using errcode = 'WV404', hint = 'Check the name, or create the tenant with weave bootstrap --scope.';
      end if;
      select * into v_project from weave.project_named(v_tenant, v_names[2]);
      select * into v_found from weave.environment_named(v_tenant, v_project.id, v_names[3]);
      v_deleted := coalesce(v_project.deleted_at, v_found.deleted_at) is not null;
      exit when v_found.id is not null or v_deleted or p_create is not true;

      if v_project.id is null then
        insert into weave.projects (tenant_id, name)
        values (v_tenant, weave.new_scope_name(v_names[2]))
        on conflict do nothing;
      else
        insert into weave.environments (tenant_id, project_id, name)
        values (v_tenant, v_project.id, weave.new_scope_name(v_names[3]))
        on conflict do nothing;
      end if;
    end loop;
  elsif weave.as_id(p_scope) is not null then
    select * into v_found from weave.environments where id = p_scope::uuid;
    v_deleted := v_found.deleted_at is not null;
  else
    raise exception 'WV-VALIDATION: scope must be tenant/project/environment or an environment id, and is %',
      coalesce(to_json(left(p_scope, 200))::text, 'null')
      using errcode = 'WV422', hint = 'A name cannot hold a slash, and text that is joined with a null is null.';
  end if;

  if v_deleted and p_create then
    return null;
  elsif v_deleted then
    raise exception 'WV-NOT-FOUND: scope "%" was deleted', p_scope
      using errcode = 'WV404', hint = 'Pass create_scope => true to skip deleted scopes, or create it again.';
  elsif v_found.id is null then
    raise exception 'WV-NOT-FOUND: there is no scope "%"', p_scope
      using errcode = 'WV404', hint = 'Check the names, or pass create_scope => true to make the project and environment.';
  end if;
  return v_found;
end $$;

CREATE FUNCTION weave.finished_events(p_tenant uuid, p_events uuid[]) RETURNS uuid[]
    LANGUAGE sql STABLE
    AS $$
  select array(
    select e.id
    from unnest(p_events) as e (id)
    where not exists (
      select from weave.deliveries d
      where (d.tenant_id, d.event_id) = (p_tenant, e.id)
        and coalesce(
          (select q.leased_at is not null or not weave.is_abandoned(d, true) from weave.queue q
           where (q.tenant_id, q.environment_id, q.delivery_id) = (p_tenant, d.environment_id, d.id)),
          (select i.closed_at is null and not weave.is_abandoned(d, false) from weave.incidents i
           where (i.tenant_id, i.environment_id, i.delivery_id) = (p_tenant, d.environment_id, d.id))
        )
      offset 0
    )
  )
$$;

CREATE FUNCTION weave.first_new_id() RETURNS uuid
    LANGUAGE sql STABLE
    AS $$
  select weave.place_in_time(now() - interval '10 seconds', '00000000-0000-0000-0000-000000000000')
$$;

CREATE FUNCTION weave.furnish_environment() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
begin
  insert into weave.subscription_cursors (tenant_id, environment_id) values (new.tenant_id, new.id);
  insert into weave.principals (tenant_id, id, project_id, environment_id, name, kind)
  values (new.tenant_id, new.id, new.project_id, new.id, new.name, 'environment');
  return null;
end $$;

CREATE FUNCTION weave.furnish_tenant() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
begin
  insert into weave.environment_cursors (tenant_id) values (new.id);
  return null;
end $$;

CREATE FUNCTION weave.give_up(p_location tid) RETURNS text
    LANGUAGE plpgsql
    AS $$
declare
  v_row weave.queue;
  v_code text;
begin
  select * into v_row from weave.queue where ctid = p_location;
  perform from weave.flows
  where (tenant_id, environment_id, subscription_id) = (v_row.tenant_id, v_row.environment_id, v_row.subscription_id)
  for no key update skip locked;
  if not found then
    return null;
  end if;
  v_code := coalesce(v_row.last_outcome, 'DELIVERY_EXPIRED');
  delete from weave.queue where ctid = p_location;
  perform weave.park(array[v_row], v_code);
  return v_code;
end $$;

CREATE TABLE weave.principals (
    tenant_id uuid NOT NULL,
    id uuid DEFAULT weave.time_ordered_id() NOT NULL,
    project_id uuid,
    environment_id uuid,
    name text NOT NULL,
    kind text DEFAULT 'member'::text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    deactivated_at timestamp with time zone,
    issuer text,
    subject text,
    groups text[] DEFAULT '{}'::text[] NOT NULL,
    CONSTRAINT kind_is_known CHECK ((kind = ANY (ARRAY['member'::text, 'environment'::text, 'application'::text, 'person'::text, 'group'::text]))),
    CONSTRAINT only_a_person_has_a_subject CHECK (((kind = 'person'::text) = ((issuer IS NOT NULL) AND (subject IS NOT NULL))))
);

ALTER TABLE ONLY weave.principals FORCE ROW LEVEL SECURITY;

CREATE FUNCTION weave.groups_of(p_person uuid) RETURNS SETOF weave.principals
    LANGUAGE sql STABLE
    AS $$
  select * from weave.principals
  where kind = 'group'
    and deactivated_at is null
    and name = any ((select groups from weave.principals where id = p_person)::text[])
$$;

CREATE FUNCTION weave.handles_in_use() RETURNS TABLE(tenant_id uuid, project_id uuid, environment_id uuid, scope_name text, handle text)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
  select distinct t.id, p.id, e.id, concat_ws('/', t.name, p.name, e.name), c.secret_ref ->> s.signing_slot
  from weave.subscriptions d
  join weave.revisions s on (s.tenant_id, s.id) = (d.tenant_id, d.revision_id)
  join weave.connections c on (c.tenant_id, c.id) = (s.tenant_id, s.connection_id)
  join weave.environments e on (e.tenant_id, e.project_id, e.id) = (d.tenant_id, d.project_id, d.environment_id)
  join weave.projects p on (p.tenant_id, p.id) = (d.tenant_id, d.project_id)
  join weave.tenants t on t.id = d.tenant_id
  where d.active
$$;

CREATE FUNCTION weave.has_changed_under(q weave.queue) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
declare
  v_used uuid := coalesce(q.leased_revision_id, q.revision_id);
  s weave.subscriptions;
begin
  select * into s from weave.subscriptions where (tenant_id, environment_id, id) = (q.tenant_id, q.environment_id, q.subscription_id);
  if weave.is_shut(s, q.revision_id) then
    return true;
  elsif weave.revision_to_use(q.tenant_id, q.revision_id, s.revision_id) = v_used then
    return false;
  end if;
  return (
    select r.give_up_seconds is not null
      or r.url is distinct from (select used.url from weave.revisions used where (used.tenant_id, used.id) = (q.tenant_id, v_used))
    from weave.revisions r
    where (r.tenant_id, r.id) = (q.tenant_id, s.revision_id)
  );
end $$;

CREATE FUNCTION weave.has_failed_enough(p_in_a_row integer) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (p_in_a_row >= 5);

CREATE FUNCTION weave.has_just_recovered(p_recovered_at timestamp with time zone) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN COALESCE((p_recovered_at > (now() - '00:00:05'::interval)), false);

CREATE FUNCTION weave.has_stragglers(f weave.flows) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
declare
  s weave.subscriptions;
begin
  select * into s from weave.subscriptions where (tenant_id, environment_id, id) = (f.tenant_id, f.environment_id, f.subscription_id);
  if s.active or f.tidy_at is not null or (select deleted_at is not null from weave.environments where id = s.environment_id) then
    return false;
  end if;
  return exists (select from weave.oldest_ready(f, null, 64) q where weave.is_shut(s, (q.delivery).revision_id));
end $$;

CREATE FUNCTION weave.hasten_backlog(p_tenant uuid, p_environment uuid, p_subscription uuid, p_after uuid) RETURNS uuid
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    AS $$
declare
  v_batch record := weave.backlog_batch(p_tenant, p_environment, p_subscription, p_after);
begin
  update weave.queue set due = null
  where ctid = any (array(
    select ctid from weave.queue
    where (tenant_id, environment_id) = (p_tenant, p_environment) and delivery_id = any (v_batch.deliveries)
      and num_nulls(due) = 0 and num_nulls(leased_at) = 1 and not blocked and weave.is_by_url(tenant_id, revision_id)
    for update skip locked
  ));
  return v_batch.last;
end $$;

CREATE FUNCTION weave.hasten_deliveries(p_tenant uuid, p_deliveries uuid[]) RETURNS SETOF uuid
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
  select weave.pass_breakers(p_tenant, p_deliveries);

  update weave.queue set due = null
  where ctid = any (array(
    select q.location
    from unnest(p_deliveries) as wanted (id)
    cross join lateral (select * from weave.deliveries d where (d.tenant_id, d.id) = (p_tenant, wanted.id) limit 1) d
    cross join lateral (
      select q.ctid as location from weave.queue q
      where (q.tenant_id, q.environment_id, q.delivery_id) = (d.tenant_id, d.environment_id, d.id)
        and q.leased_at is null and not q.blocked
      for update skip locked
    ) q
  ))
  returning delivery_id
$$;

CREATE FUNCTION weave.id_time(p_id uuid) RETURNS timestamp with time zone
    LANGUAGE sql IMMUTABLE
    RETURN to_timestamp(((((('x'::text || encode(substr(uuid_send(p_id), 1, 6), 'hex'::text)))::bit(48))::bigint)::double precision / (1000.0)::double precision));

CREATE FUNCTION weave.idle_time() RETURNS tstzmultirange
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return (
    select pauses + outages + case
      when attended_at < now() - interval '3 seconds' then tstzmultirange(tstzrange(attended_at, now()))
      else '{}'
    end
    from weave.dispatch_control
    where singleton
  );
end $$;

CREATE FUNCTION weave.index_tags() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
declare
  v_tag text;
begin
  if tg_op = 'INSERT' then
    insert into weave.event_tags (tenant_id, environment_id, event_id, value, tag)
    select new.tenant_id, new.environment_id, new.id, weave.tag_value(tag), tag from unnest(new.tags) as tag;
  else
    foreach v_tag in array old.tags loop
      delete from weave.event_tags
      where (tenant_id, environment_id, value, tag, event_id)
          = (old.tenant_id, old.environment_id, weave.tag_value(v_tag), v_tag, old.id);
    end loop;
  end if;
  return null;
end $$;

CREATE TABLE weave.deliveries (
    tenant_id uuid NOT NULL,
    environment_id uuid NOT NULL,
    id uuid NOT NULL,
    subscription_id uuid NOT NULL,
    revision_id uuid NOT NULL,
    event_id uuid NOT NULL,
    sequence bigint,
    ordering_key text,
    event_type text NOT NULL
)
WITH (vacuum_truncate='false');

ALTER TABLE ONLY weave.deliveries FORCE ROW LEVEL SECURITY;

CREATE FUNCTION weave.is_abandoned(d weave.deliveries, p_is_queued boolean) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return (
    select f.pause_reason is not distinct from 'gone'
      or weave.is_shut(s, d.revision_id)
      or (not s.active and (not p_is_queued or f.pause_reason is not null))
    from weave.subscriptions s
    join weave.flows f on (f.tenant_id, f.environment_id, f.subscription_id) = (d.tenant_id, d.environment_id, d.subscription_id)
    where (s.tenant_id, s.environment_id, s.id) = (d.tenant_id, d.environment_id, d.subscription_id)
  );
end $$;

CREATE FUNCTION weave.is_before(p_release text, p_other text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN ((string_to_array(p_release, '.'::text))::integer[] < (string_to_array(p_other, '.'::text))::integer[]);

CREATE FUNCTION weave.is_by_url(p_tenant uuid, p_revision uuid) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return (select kind = 'url' from weave.revisions where (tenant_id, id) = (p_tenant, p_revision));
end $$;

CREATE FUNCTION weave.is_controlled(f weave.flows) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  select f.ever_ordered
    or num_nonnulls(f.pause_reason, f.probe_at, f.rate_limit_per_second) > 0
    or weave.is_rejecting(f)
$$;

CREATE FUNCTION weave.is_rejecting(f weave.flows) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  select f.silent_since is null and (weave.has_failed_enough(f.failures) or weave.has_just_recovered(f.recovered_at))
$$;

CREATE FUNCTION weave.is_secret_path(p_environment uuid, p_subscription uuid, p_path text) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return exists (
    select from weave.revisions
    where (environment_id, subscription_id) = (p_environment, p_subscription) and format = 'slack' and path = p_path
  );
end $$;

CREATE FUNCTION weave.is_shut(s weave.subscriptions, p_matched uuid) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  select not s.active and (s.deleted_at is not null or weave.is_by_url(s.tenant_id, p_matched))
$$;

CREATE FUNCTION weave.keeps_order(s weave.subscriptions, p_matched uuid) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  select s.ordered or weave.revision_to_use(s.tenant_id, p_matched, s.revision_id) <> s.revision_id
$$;

CREATE FUNCTION weave.landing_scope(p_person uuid, p_wanted text[]) RETURNS SETOF text[]
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
  with wanted as (
    select t.id as tenant_id, s.project_id, s.environment_id
    from weave.tenants t
    cross join lateral weave.resolve_scope(t.id, p_wanted[2], p_wanted[3]) s
    where (t.id = weave.as_id(p_wanted[1]) or t.name = p_wanted[1]) and s.environment_id is not null
  )
  select case when reaches_wanted then p_wanted else reached.names end
  from weave.grants g
  cross join lateral (
    select exists (
      select from wanted w
      where g.tenant_id in (w.tenant_id, '00000000-0000-0000-0000-000000000000')
        and coalesce(g.project_id = w.project_id, true)
        and coalesce(g.environment_id = w.environment_id, true)
    )
  ) as test (reaches_wanted)
  left join lateral (
    select array[t.name, p.name, e.name]::text[] as names
    from weave.tenants t
    join weave.projects p on p.tenant_id = t.id and p.deleted_at is null
    join weave.environments e on (e.tenant_id, e.project_id) = (t.id, p.id) and e.deleted_at is null
    where g.tenant_id in (t.id, '00000000-0000-0000-0000-000000000000')
      and coalesce(g.project_id = p.id, true)
      and coalesce(g.environment_id = e.id, true)
    limit 1
  ) as reached on true
  where g.revoked_at is null
    and g.principal_id in (select p_person union all select id from weave.groups_of(p_person))
  order by reaches_wanted desc, reached.names is null, g.id
  limit 1
$$;

CREATE FUNCTION weave.last_failure(f weave.flows, p_deliveries uuid[]) RETURNS json
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return (
    select json_build_object(
      'at', to_char(at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'),
      'code', code, 'http_status', http_status, 'reason', reason
    )
    from (
      select
        f.failed_at as at, case when f.failed_status is null then 'DELIVERY_FAILED' else 'RECEIVER_FAILURE' end as code,
        f.failed_status as http_status, f.failed_reason as reason
      where num_nonnulls(f.failed_status, f.failed_reason) > 0
      union all
      select a.*
      from unnest(p_deliveries) as given (id)
      cross join lateral (
        select a.finished_at, a.outcome, a.http_status, a.reason from weave.attempts a
        where (a.tenant_id, a.environment_id, a.delivery_id) = (f.tenant_id, f.environment_id, given.id)
        order by a.generation desc
        limit 1
      ) a
      where a.outcome <> 'ACK'
    ) failures
    order by at desc
    limit 1
  );
end $$;

CREATE FUNCTION weave.lock_flows_of(p_tenant uuid, p_deliveries uuid[]) RETURNS SETOF weave.flows
    LANGUAGE sql
    AS $$
  select f.*
  from (
    select distinct d.environment_id, d.subscription_id
    from unnest(p_deliveries) as wanted (id)
    cross join lateral (select * from weave.deliveries d where (d.tenant_id, d.id) = (p_tenant, wanted.id) limit 1) d
    order by 1, 2
  ) d
  cross join lateral (
    select * from weave.flows f
    where (f.tenant_id, f.environment_id, f.subscription_id) = (p_tenant, d.environment_id, d.subscription_id)
    for no key update
  ) f
$$;

CREATE FUNCTION weave.lock_flows_of_events(p_tenant uuid, p_events uuid[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform weave.lock_flows_of(p_tenant, array(
    select id from weave.deliveries where tenant_id = p_tenant and event_id = any (p_events)
  ));
end $$;

CREATE FUNCTION weave.lock_projects(p_tenant uuid, p_projects uuid[]) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
begin
  perform
  from (select distinct id from unnest(p_projects) as id order by id) wanted
  cross join lateral (select from weave.projects p where (p.tenant_id, p.id) = (p_tenant, wanted.id) for no key update) p;
end $$;

CREATE FUNCTION weave.lock_queued(p_tenant uuid, p_deliveries uuid[]) RETURNS uuid[]
    LANGUAGE plpgsql
    AS $$
declare
  v_give_up_at constant timestamptz := clock_timestamp() + interval '5 seconds';
begin
  loop
    begin
      return array(
        select q.delivery_id
        from unnest(p_deliveries) as wanted (id)
        cross join lateral (select * from weave.deliveries d where (d.tenant_id, d.id) = (p_tenant, wanted.id) limit 1) d
        cross join lateral (
          select q.delivery_id from weave.queue q
          where (q.tenant_id, q.environment_id, q.delivery_id) = (d.tenant_id, d.environment_id, d.id)
          for update nowait
        ) q
      );
    exception when lock_not_available then
      if clock_timestamp() > v_give_up_at then
        raise;
      end if;
    end;
    perform pg_sleep(0.002);
  end loop;
end $$;

CREATE FUNCTION weave.lookahead(f weave.flows) RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  select case when f.ever_ordered then 64 else 0 end
$$;

CREATE FUNCTION weave.make_way(p_replayed weave.queue[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  v_key record;
begin
  for v_key in
    select tenant_id, subscription_id, ordering_key, max(sequence) as last
    from unnest(p_replayed)
    where ordering_key is not null
    group by 1, 2, 3
  loop
    update weave.queue
    set sequence = weave.replayed_sequence(event_id)
    where (tenant_id, subscription_id, ordering_key) = (v_key.tenant_id, v_key.subscription_id, v_key.ordering_key)
      and sequence > 0
      and weave.replayed_sequence(event_id) < v_key.last;

    update weave.incidents i
    set sequence = earlier.sequence
    from (
      select open.delivery_id, (
        select weave.replayed_sequence(d.event_id) from weave.deliveries d
        where (d.tenant_id, d.id) = (open.tenant_id, open.delivery_id)
      ) as sequence
      from weave.incidents open
      where (tenant_id, subscription_id, ordering_key) = (v_key.tenant_id, v_key.subscription_id, v_key.ordering_key)
        and closed_at is null
        and sequence > 0
      offset 0
    ) earlier
    where (i.tenant_id, i.delivery_id) = (v_key.tenant_id, earlier.delivery_id) and earlier.sequence < v_key.last;
  end loop;
end $$;

CREATE FUNCTION weave.mask_path(p_url text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN ("substring"(p_url, '^[^:]*:[/\\]*[^/?\\]*'::text) || '/********'::text);

CREATE FUNCTION weave.master_keys_in_use() RETURNS SETOF text
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
  select distinct key_id from weave.stored_secrets where coalesce(retires_at > now(), true)
$$;

CREATE FUNCTION weave.match_event(p_scope weave.environments, p_type text, p_data text, p_tags jsonb, OUT matches weave.subscriptions[], OUT unmatched text) RETURNS record
    LANGUAGE plpgsql STABLE
    AS $$
begin
  matches := array(
    select s from weave.subscriptions s
    where (s.tenant_id, s.project_id, s.environment_id) = (p_scope.tenant_id, p_scope.project_id, p_scope.id)
      and s.active
      and case when weave.matches(s.event_types, s.wildcard_patterns, p_type, false)
        then s.filter is null or (select weave.filterable(p_data, p_tags)) @@ s.filter
      end
  );
  if cardinality(matches) = 0 then
    select * into unmatched from weave.why_unmatched(p_scope.tenant_id, p_scope.id, p_type);
  end if;
end $$;

CREATE FUNCTION weave.matches(p_event_types text[], p_wildcard_patterns text[], p_type text, p_built_in boolean) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN (p_built_in OR (p_type ~~ 'weave.%'::text)) THEN (p_type = ANY (p_event_types)) ELSE ((p_type = ANY (p_event_types)) OR (p_type ~~ ANY (p_wildcard_patterns))) END;

CREATE FUNCTION weave.matching_events(p_tenant uuid, p_environment uuid, p_subscription uuid, p_event uuid, p_after uuid, p_before uuid, p_limit integer, OUT events uuid[], OUT last uuid) RETURNS record
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$
  select
    coalesce(array_agg(e.id order by e.place) filter (
      where e.project_id = s.project_id
        and coalesce(e.environment_id = s.environment_id, true)
        -- A test event is addressed to one subscription.
        and e.type <> 'weave.test'
        and not coalesce('weave:test' = any (e.tags), false)
        and case when weave.matches(s.event_types, s.wildcard_patterns, e.type, e.resource_id is not null)
          then s.filter is null or (
            select weave.filterable(data, to_jsonb(tags)) from weave.events where (tenant_id, id) = (p_tenant, e.id)
          ) @@ s.filter
        end
    ), '{}'),
    case when count(*) = p_limit then max(e.place::text collate "C")::uuid end
  from weave.subscriptions s
  cross join (
    (
      select id as place, id, project_id, environment_id, type, resource_id, tags from weave.events
      where p_event is null and (tenant_id, environment_id) = (p_tenant, p_environment) and resource_id is null
        and id > p_after and id < p_before
      order by 1
      limit p_limit
    )
    union all
    (
      select weave.place_in_time(emitted_at, id), id, project_id, environment_id, type, resource_id, tags from weave.events
      where p_event is null and tenant_id = p_tenant and resource_id is not null
        and weave.place_in_time(emitted_at, id) > p_after and weave.place_in_time(emitted_at, id) < p_before
      order by 1
      limit p_limit
    )
    union all
    select place, id, project_id, environment_id, type, resource_id, tags
    from (select * from weave.events where (tenant_id, id) = (p_tenant, p_event) limit 1) one
    cross join weave.place_in_time(emitted_at, id) as place
    where place > p_after and place < p_before
    order by 1
    limit p_limit
  ) e
  where (s.tenant_id, s.environment_id, s.id) = (p_tenant, p_environment, p_subscription)
$$;

CREATE FUNCTION weave.most_promising(p_flow weave.flows, p_after uuid, p_limit integer, OUT locations tid[], OUT first_type text) RETURNS record
    LANGUAGE plpgsql STABLE
    AS $$
begin
  select array_agg(location), (array_agg(event_type))[1] into locations, first_type
  from (
    select u.location, d.event_type
    from weave.newest_untried(p_flow, p_after, p_limit) u
    cross join lateral (
      select d.event_type from weave.deliveries d where (d.tenant_id, d.id) = (p_flow.tenant_id, u.delivery_id) limit 1
    ) d
    order by
      row_number() over (partition by d.event_type order by u.delivery_id desc),
      d.event_type <= p_flow.last_type,
      d.event_type
  ) ranked;
end $$;

CREATE FUNCTION weave.name_key(p_name text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN lower(p_name);

CREATE FUNCTION weave.nests_deeper_than(p_json text, p_levels integer) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE
    AS $$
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

CREATE FUNCTION weave.new_scope_name(p_name text) RETURNS weave.scope_name
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
  return p_name::weave.scope_name;
exception when check_violation then
  raise exception 'WV-VALIDATION: a name in scope has 1 to 200 characters, no control character, and is not . or ..'
    using errcode = 'WV422';
end $$;

CREATE FUNCTION weave.newest_untried(p_flow weave.flows, p_after uuid, p_limit integer) RETURNS TABLE(location tid, delivery_id uuid)
    LANGUAGE sql STABLE
    AS $$
  select location, delivery_id
  from (
    select q.ctid as location, q.delivery_id, q.attempts from weave.queue q
    where q.due is null
      and (q.tenant_id, q.environment_id, q.subscription_id) = (p_flow.tenant_id, p_flow.environment_id, p_flow.subscription_id)
      and q.delivery_id > coalesce(p_after, '00000000-0000-0000-0000-000000000000')
    order by q.delivery_id desc
    limit p_limit
  ) newest
  where attempts = 0
$$;

CREATE FUNCTION weave.next_turns(p_limit integer) RETURNS TABLE(tenant_id uuid, environment_id uuid, subscription_id uuid, held boolean, silent boolean, rate_wait_ms double precision, cut_short boolean)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET join_collapse_limit TO '1'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_incremental_sort TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
#variable_conflict use_column
declare
  v_left integer := p_limit;
  v_tenant_left integer;
  v_quota integer;
  v_tenant uuid;
  v_environment record;
  v_subscriptions uuid[];
  v_cut_short boolean := false;
begin
  if (select upper_inf(pauses) from weave.dispatch_control where singleton) then
    return;
  end if;

  for v_tenant in
    with recursive ring (id, ready) as (
      select last_tenant_id, false from weave.tenant_cursor where singleton
      union
      select coalesce(
        (select q.tenant_id from weave.queue q where q.due is null and q.tenant_id > ring.id
         order by q.tenant_id, q.environment_id, q.subscription_id limit 1),
        (select q.tenant_id from weave.queue q where q.due is null
         order by q.tenant_id, q.environment_id, q.subscription_id limit 1)
      ), true
      from ring
    )
    select id from ring where ready and id is not null
  loop
    v_tenant_left := least(v_left, (p_limit + 1) / 2);

    for v_environment in
      with recursive ring (id, ready) as (
        select last_environment_id, false from weave.environment_cursors where tenant_id = v_tenant
        union
        select coalesce(
          (select q.environment_id from weave.queue q
           where q.due is null and q.tenant_id = v_tenant and q.environment_id > ring.id
           order by q.environment_id, q.subscription_id limit 1),
          (select q.environment_id from weave.queue q where q.due is null and q.tenant_id = v_tenant
           order by q.environment_id, q.subscription_id limit 1)
        ), true
        from ring
      )
      select id from ring where ready and id is not null
    loop
      v_quota := least(v_tenant_left, (p_limit + 3) / 4);

      with recursive ring (id, ready) as (
        select last_subscription_id, false from weave.subscription_cursors
        where (tenant_id, environment_id) = (v_tenant, v_environment.id)
        union
        select coalesce(
          (select q.subscription_id from weave.queue q
           where q.due is null and (q.tenant_id, q.environment_id) = (v_tenant, v_environment.id)
             and q.subscription_id > ring.id
           order by q.subscription_id limit 1),
          (select q.subscription_id from weave.queue q
           where q.due is null and (q.tenant_id, q.environment_id) = (v_tenant, v_environment.id)
           order by q.subscription_id limit 1)
        ), true
        from ring
      )
      select array(select id from ring where ready and id is not null limit v_quota) into v_subscriptions;

      if cardinality(v_subscriptions) = v_quota then
        v_cut_short := true;
        update weave.subscription_cursors set last_subscription_id = v_subscriptions[v_quota]
        where ctid = (
          select ctid from weave.subscription_cursors
          where (tenant_id, environment_id) = (v_tenant, v_environment.id)
            and last_subscription_id <> v_subscriptions[v_quota]
          for update skip locked
        );
      end if;

      return query
      select
        v_tenant, v_environment.id, s.id, f.*, v_cut_short
      from unnest(v_subscriptions) as s (id)
      cross join lateral (
        select
          (f.pause_reason is not null or (f.probe_at is not null and weave.breaker_holds(f)))
            and not weave.has_stragglers(f) as held,
          f.silent_since is not null as silent,
          weave.rate_wait_ms(f, now()) as rate_wait_ms
        from weave.flows f
        where (f.tenant_id, f.environment_id, f.subscription_id) = (v_tenant, v_environment.id, s.id)
        limit 1
      ) f;

      v_left := v_left - cardinality(v_subscriptions);
      v_tenant_left := v_tenant_left - cardinality(v_subscriptions);
      if v_tenant_left = 0 then
        update weave.environment_cursors set last_environment_id = v_environment.id
        where ctid = (select ctid from weave.environment_cursors where tenant_id = v_tenant for update skip locked);
        exit;
      end if;
    end loop;

    if v_left = 0 then
      update weave.tenant_cursor set last_tenant_id = v_tenant
      where ctid = (select ctid from weave.tenant_cursor where singleton for update skip locked);
      exit;
    end if;
  end loop;
end $$;

CREATE FUNCTION weave.oldest_due() RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    SET enable_sort TO 'off'
    AS $$
  with recursive waiting as (
    (select tenant_id, environment_id, subscription_id from weave.queue where due is null order by 1, 2, 3 limit 1)
    union all
    select following.*
    from waiting w
    cross join lateral (
      select tenant_id, environment_id, subscription_id from weave.queue
      where due is null and (tenant_id, environment_id, subscription_id) > (w.tenant_id, w.environment_id, w.subscription_id)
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
      -- A subscription that takes its deliveries at a set pace, or in order, is waiting only since it was served.
      f.rate_spent_until + make_interval(secs => 1 / f.rate_limit_per_second),
      case when f.ever_ordered then (
        select t.minute + interval '1 minute' from weave.attempt_tallies t
        where (t.tenant_id, t.environment_id, t.subscription_id) = (w.tenant_id, w.environment_id, w.subscription_id)
        order by t.minute desc
        limit 1
      ) end
    ))
  )
  from waiting w
  cross join lateral (
    select * from weave.flows f
    where (f.tenant_id, f.environment_id, f.subscription_id) = (w.tenant_id, w.environment_id, w.subscription_id)
      and f.pause_reason is null and f.failing_since is null
    limit 1
  ) f
  -- A ready retry no longer says when it fell due, so it is passed over.
  cross join lateral (
    select delivery_id
    from (
      select q.delivery_id, q.attempts from weave.queue q
      where q.due is null
        and (q.tenant_id, q.environment_id, q.subscription_id) = (f.tenant_id, f.environment_id, f.subscription_id)
      order by q.delivery_id
      limit 100
    ) first_ready
    where attempts = 0
    limit 1
  ) head
$$;

CREATE FUNCTION weave.oldest_ready(p_flow weave.flows, p_after uuid, p_limit integer) RETURNS TABLE(location tid, delivery weave.queue)
    LANGUAGE sql STABLE
    AS $$
  select q.ctid, q from weave.queue q
  where q.due is null
    and (q.tenant_id, q.environment_id, q.subscription_id) = (p_flow.tenant_id, p_flow.environment_id, p_flow.subscription_id)
    and q.delivery_id > coalesce(p_after, '00000000-0000-0000-0000-000000000000')
  order by q.delivery_id
  limit p_limit
$$;

CREATE FUNCTION weave.owner_of(r weave.revisions, p_connection_name text) RETURNS json
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return json_build_object(
    'connectionId', r.connection_id,
    'connectionName', p_connection_name,
    'grants', array(
      select json_build_object(
        'role', g.role, 'tenantId', g.tenant_id, 'projectId', g.project_id,
        'environmentId', g.environment_id, 'resources', g.resources
      )
      from weave.grants g
      where (g.tenant_id, g.principal_id) = (r.tenant_id, r.principal_id)
        and g.revoked_at is null
        and coalesce(g.project_id, r.project_id) = r.project_id
        and coalesce(g.environment_id, r.environment_id) = r.environment_id
        and (select p.deactivated_at is null from weave.principals p where p.id = r.principal_id)
    )
  );
end $$;

CREATE FUNCTION weave.park(p_rows weave.queue[], p_code text) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  v_first weave.queue := p_rows[1];
  -- Nobody can act on a deleted subscription's incidents, so they are closed from the start.
  v_closed_at timestamptz := (
    select now() from weave.subscriptions s
    where (s.tenant_id, s.environment_id, s.id) = (v_first.tenant_id, v_first.environment_id, v_first.subscription_id)
      and s.deleted_at is not null
  );
begin
  p_rows := weave.without_resends(p_rows);
  -- Only the first open incident is news, and an operational event never causes another.
  if v_closed_at is null and (
    select i.delivery_id from weave.incidents i
    where (i.tenant_id, i.subscription_id) = (v_first.tenant_id, v_first.subscription_id) and i.closed_at is null
    order by i.delivery_id
    limit 1
  ) is null and exists (
    select from unnest(p_rows) q
    where (select d.event_type from weave.deliveries d where (d.tenant_id, d.id) = (q.tenant_id, q.delivery_id))
      not like 'weave.%'
  ) then
    perform weave.announce(
      v_first.tenant_id, v_first.environment_id, v_first.subscription_id, 'weave.destination.parked', p_code,
      v_first.delivery_id
    );
  end if;

  insert into weave.audit_records
    (tenant_id, project_id, environment_id, principal_id, actor, action, resource_id, details)
  select
    r.tenant_id, r.project_id, r.environment_id, r.principal_id, 'outbox-dispatcher', 'delivery.incident',
    q.delivery_id, jsonb_build_object('code', p_code, 'subscription_id', r.id, 'attempts', q.attempts)
  from unnest(p_rows) q
  cross join lateral (
    select * from weave.revisions r
    where (r.tenant_id, r.id) = (q.tenant_id, coalesce(q.leased_revision_id, q.revision_id))
    limit 1
  ) r;

  insert into weave.incidents (
    tenant_id, environment_id, delivery_id, subscription_id, revision_id, parked_at, closed_at,
    attempts, granted_attempts, code, ordering_key, sequence
  )
  select
    tenant_id, environment_id, delivery_id, subscription_id, revision_id, now(), v_closed_at,
    attempts, granted_attempts, p_code, ordering_key, sequence
  from unnest(p_rows);
end $$;

CREATE FUNCTION weave.park_backlog(p_tenant uuid, p_environment uuid, p_subscription uuid, p_after uuid) RETURNS uuid
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    AS $$
declare
  v_batch record := weave.backlog_batch(p_tenant, p_environment, p_subscription, p_after);
  v_subscription weave.subscriptions;
  v_rows weave.queue[];
begin
  perform from weave.flows
  where (tenant_id, environment_id, subscription_id) = (p_tenant, p_environment, p_subscription)
  for no key update;
  select * into v_subscription from weave.subscriptions
  where (tenant_id, environment_id, id) = (p_tenant, p_environment, p_subscription) and not active;
  if not found then
    return null;
  end if;

  with dequeued as (
    delete from weave.queue q
    where ctid = any (array(
      select ctid from weave.queue
      where (tenant_id, environment_id) = (p_tenant, p_environment) and delivery_id = any (v_batch.deliveries)
        and num_nulls(leased_at) = 1
        and (
          v_subscription.deleted_at is not null
          or weave.is_by_url(tenant_id, weave.revision_to_use(tenant_id, revision_id, v_subscription.revision_id))
        )
      for update skip locked
    ))
    returning q
  )
  select array_agg(q) into v_rows from dequeued;
  if v_rows is not null then
    perform weave.park(v_rows, 'SUBSCRIPTION_DISABLED');
  end if;
  return v_batch.last;
end $$;

CREATE FUNCTION weave.pass_breakers(p_tenant uuid, p_deliveries uuid[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  v_flow weave.flows;
begin
  for v_flow in select * from weave.lock_flows_of(p_tenant, p_deliveries) loop
    update weave.flows
    set probe_at = case when cardinality(p_deliveries) = 1 then now() end,
        -- A probe takes the delivery after this id, and only random digits end a real one.
        last_probe_id = overlay(p_deliveries[1]::text placing '000000000000' from 25)::uuid
    where (tenant_id, environment_id, subscription_id) = (p_tenant, v_flow.environment_id, v_flow.subscription_id)
      and probe_at is not null;
  end loop;
end $$;

CREATE FUNCTION weave.place_in_time(p_at timestamp with time zone, p_id uuid) RETURNS uuid
    LANGUAGE sql IMMUTABLE
    RETURN (encode((substr(int8send((floor((EXTRACT(epoch FROM (p_at - '1970-01-01 00:00:00+00'::timestamp with time zone)) * (1000)::numeric)))::bigint), 3) || substr(uuid_send(p_id), 7)), 'hex'::text))::uuid;

CREATE FUNCTION weave.plan_tidying() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
begin
  -- The scope's purge takes its backlog.
  if (select deleted_at is not null from weave.environments where id = new.environment_id) then
    return null;
  end if;
  update weave.flows
  -- By then, a result that was being settled during the change has committed.
  set tidy_at = clock_timestamp() + interval '1 second',
      tidy_after = null,
      unordered_at = case when old.ordered and not new.ordered then now() else unordered_at end
  where (tenant_id, environment_id, subscription_id) = (new.tenant_id, new.environment_id, new.id);
  return null;
end $$;

CREATE TABLE weave.portal_links (
    tenant_id uuid NOT NULL,
    id uuid DEFAULT weave.time_ordered_id() NOT NULL,
    project_id uuid NOT NULL,
    environment_id uuid NOT NULL,
    token_id uuid NOT NULL,
    sha256 bytea NOT NULL,
    event_types text[] NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone,
    read_only boolean DEFAULT false NOT NULL,
    return_url text,
    actor text
);

ALTER TABLE ONLY weave.portal_links FORCE ROW LEVEL SECURITY;

CREATE FUNCTION weave.portal_link_maker(p_link weave.portal_links, p_tenant text, p_project text, p_environment text) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  select maker
  from weave.tokens k
  cross join weave.authenticate(
    array[encode(k.sha256, 'hex')], array[p_tenant], array[p_project], array[p_environment]
  ) as maker
  where k.tenant_id in (p_link.tenant_id, '00000000-0000-0000-0000-000000000000') and k.id = p_link.token_id
$$;

CREATE FUNCTION weave.portal_link_makers(p_tenant uuid, p_environment uuid, p_links uuid[]) RETURNS TABLE(id uuid, maker json)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
  select l.id, weave.portal_link_maker(l, l.tenant_id::text, l.project_id::text, l.environment_id::text)
  from weave.portal_links l
  where (l.tenant_id, l.environment_id) = (p_tenant, p_environment) and l.id = any (p_links)
$$;

CREATE FUNCTION weave.probe_gap(p_since timestamp with time zone) RETURNS interval
    LANGUAGE sql STABLE
    RETURN LEAST(GREATEST(((now() - p_since) / (2)::double precision), '00:00:01'::interval), '00:01:00'::interval);

CREATE TABLE weave.projects (
    tenant_id uuid NOT NULL,
    id uuid DEFAULT weave.time_ordered_id() NOT NULL,
    name weave.scope_name NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
);

ALTER TABLE ONLY weave.projects FORCE ROW LEVEL SECURITY;

CREATE FUNCTION weave.project_named(p_tenant uuid, p_name text) RETURNS SETOF weave.projects
    LANGUAGE sql STABLE
    AS $$
  select * from weave.projects
  where tenant_id = p_tenant and name = p_name
  order by deleted_at desc nulls first
  limit 1
$$;

CREATE FUNCTION weave.prune_tallies(p_days integer) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
  delete from weave.attempt_tallies
  where ctid = any (array(
    select ctid from weave.attempt_tallies t
    where minute < now() - make_interval(days => p_days) and exists (
      select from weave.attempt_tallies newer
      where (newer.tenant_id, newer.environment_id, newer.subscription_id) = (t.tenant_id, t.environment_id, t.subscription_id)
        and newer.minute > t.minute
      offset 0
    )
    for update skip locked
  ));

  delete from weave.tenant_tallies
  where ctid = any (array(
    select ctid from weave.tenant_tallies where minute < now() - make_interval(days => p_days) for update skip locked
  ));
$$;

CREATE TABLE weave.portal_settings (
    tenant_id uuid NOT NULL,
    origins text[] DEFAULT '{}'::text[] NOT NULL,
    name text,
    logo_url text,
    accent_color text,
    dark_accent_color text,
    theme text,
    return_url text,
    CONSTRAINT theme_is_known CHECK ((theme = ANY (ARRAY['light'::text, 'dark'::text])))
);

ALTER TABLE ONLY weave.portal_settings FORCE ROW LEVEL SECURITY;

CREATE FUNCTION weave.public_portal_settings(p_tenant text) RETURNS SETOF weave.portal_settings
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
  select * from weave.portal_settings
  where tenant_id = coalesce(
    (select id from weave.tenants where id = weave.as_id(p_tenant)),
    (select id from weave.tenants where name = p_tenant)
  )
$$;

CREATE FUNCTION weave.purge_deleted(p_limit integer) RETURNS TABLE(removed json, emptied json)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $_$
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
end $_$;

CREATE FUNCTION weave.queue_resends(p_tenant uuid, p_deliveries uuid[], p_in_order boolean) RETURNS SETOF weave.queue
    LANGUAGE plpgsql
    AS $$
begin
  perform weave.pass_breakers(p_tenant, p_deliveries);
  return query
  insert into weave.queue (
    tenant_id, environment_id, subscription_id, delivery_id, revision_id, event_id,
    attempts, granted_attempts, granted_at, last_outcome, ordering_key, sequence
  )
  select
    d.tenant_id, d.environment_id, d.subscription_id, d.id, d.revision_id, d.event_id,
    d.attempts, d.attempts + 1, now(), 'ACK',
    e.ordering_key, case when e.ordering_key is not null then weave.replayed_sequence(d.event_id) end
  from unnest(p_deliveries) as wanted (id)
  cross join lateral (select * from weave.delivery_states d where (d.tenant_id, d.id) = (p_tenant, wanted.id) limit 1) d
  left join lateral (
    select e.ordering_key from weave.events e
    where p_in_order and d.ordered and (e.tenant_id, e.id) = (d.tenant_id, d.event_id)
    limit 1
  ) e on true
  where d.status = 'delivered' and d.replaced_by is null
  returning *;
end $$;

CREATE FUNCTION weave.rate_allowance(f weave.flows, p_now timestamp with time zone) RETURNS double precision
    LANGUAGE sql STABLE
    AS $$
  select date_part('epoch', p_now - weave.rate_spent_until(f, p_now)) * f.rate_limit_per_second
$$;

CREATE FUNCTION weave.rate_spent_until(f weave.flows, p_now timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$
  select greatest(f.rate_spent_until, p_now - make_interval(secs => greatest(0.05, 1.001 / f.rate_limit_per_second)))
$$;

CREATE FUNCTION weave.rate_wait_ms(f weave.flows, p_now timestamp with time zone) RETURNS double precision
    LANGUAGE sql STABLE
    AS $$
  select case
    when f.rate_limit_per_second is null then 0
    else greatest(0, 1000 * (1 - weave.rate_allowance(f, p_now)) / f.rate_limit_per_second)
  end
$$;

CREATE FUNCTION weave.recheck(p_tenants uuid[], p_environments uuid[], p_deliveries uuid[], p_tokens uuid[], p_revisions uuid[]) RETURNS TABLE(lost_tokens uuid[], authorities json)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET join_collapse_limit TO '1'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_incremental_sort TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
begin
  return query
  select
    array(
      select l.token
      from unnest(p_tenants, p_environments, p_deliveries, p_tokens) as l (tenant_id, environment_id, delivery_id, token)
      where (
        select q.lease_token = l.token and q.due > clock_timestamp()
        from weave.queue q
        where (q.tenant_id, q.environment_id, q.delivery_id) = (l.tenant_id, l.environment_id, l.delivery_id)
      ) is not true
    ),
    (
      select json_object_agg(r.id, (
        select a.authority from weave.revision_authority a
        where (a.tenant_id, a.revision_id) = (r.tenant_id, r.id)
      ))
      from (select distinct * from unnest(p_tenants, p_revisions) as r (tenant_id, id)) r
    );
end $$;

CREATE FUNCTION weave.remove_events(p_tenant uuid, p_events uuid[]) RETURNS weave.removal
    LANGUAGE plpgsql
    AS $$
declare
  v_removed record;
begin
  with deliveries as (
    delete from weave.deliveries where tenant_id = p_tenant and event_id = any (p_events) returning environment_id, id
  ), queued as (
    delete from weave.queue q using deliveries d
    where (q.tenant_id, q.environment_id, q.delivery_id) = (p_tenant, d.environment_id, d.id)
    returning q.subscription_id, q.ordering_key
  ), incidents as (
    delete from weave.incidents i using deliveries d
    where (i.tenant_id, i.environment_id, i.delivery_id) = (p_tenant, d.environment_id, d.id)
    returning i.subscription_id, i.ordering_key
  ), attempts as (
    delete from weave.attempts a using deliveries d
    where (a.tenant_id, a.environment_id, a.delivery_id) = (p_tenant, d.environment_id, d.id)
    returning 1
  ), events as (
    delete from weave.events where tenant_id = p_tenant and id = any (p_events) returning 1
  )
  select
    ((select count(*) from events), (select count(*) from deliveries), (select count(*) from attempts))::weave.removal as counts,
    array_agg(subscription_id) as subscriptions,
    array_agg(ordering_key) as keys
  into v_removed
  from (table queued union table incidents) unfinished
  where ordering_key is not null;

  perform weave.unblock_key(p_tenant, k.subscription_id, k.ordering_key)
  from unnest(v_removed.subscriptions, v_removed.keys) as k (subscription_id, ordering_key);
  return v_removed.counts;
end $$;

CREATE FUNCTION weave.replayed_sequence(p_event uuid) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    RETURN (((('x'::text || encode(substr(uuid_send(p_event), 1, 8), 'hex'::text)))::bit(64))::bigint | ((1)::bigint << 63));

CREATE FUNCTION weave.resend_deliveries(p_tenant uuid, p_deliveries uuid[]) RETURNS SETOF uuid
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
  select delivery_id from weave.queue_resends(p_tenant, p_deliveries, false)
$$;

CREATE FUNCTION weave.resend_in_order(p_tenant uuid, p_deliveries uuid[]) RETURNS SETOF uuid
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$
declare
  v_rows weave.queue[] := array(select q from weave.queue_resends(p_tenant, p_deliveries, true) q);
begin
  perform weave.make_way(v_rows);
  return query select delivery_id from unnest(v_rows);
end $$;

CREATE FUNCTION weave.resolve_scope(p_tenant uuid, p_project text, p_environment text) RETURNS TABLE(project_id uuid, project_name text, environment_id uuid, environment_name text)
    LANGUAGE sql STABLE
    AS $$
  select p.id, p.name::text, e.id, e.name::text
  from (select) one_row
  left join lateral (
    select id, name, deleted_at from weave.projects where (tenant_id, id) = (p_tenant, weave.as_id(p_project))
    union all
    select id, name, deleted_at from weave.project_named(p_tenant, p_project)
    limit 1
  ) p on p.deleted_at is null
  left join lateral (
    select id, name, deleted_at from weave.environments
    where (tenant_id, project_id, id) = (p_tenant, p.id, weave.as_id(p_environment))
    union all
    select id, name, deleted_at from weave.environment_named(p_tenant, p.id, p_environment)
    limit 1
  ) e on e.deleted_at is null
$$;

CREATE FUNCTION weave.retry_incidents(p_tenant uuid, p_deliveries uuid[]) RETURNS SETOF uuid
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
begin
  perform weave.pass_breakers(p_tenant, p_deliveries);
  return query
  with reopened as (
    delete from weave.incidents
    where tenant_id = p_tenant and delivery_id = any (p_deliveries) and replaced_by is null
    returning *
  )
  insert into weave.queue (
    tenant_id, environment_id, subscription_id, delivery_id, revision_id, event_id,
    attempts, granted_attempts, granted_at, last_outcome, ordering_key, sequence
  )
  select
    i.tenant_id, i.environment_id, i.subscription_id, i.delivery_id, i.revision_id,
    (select d.event_id from weave.deliveries d where (d.tenant_id, d.id) = (i.tenant_id, i.delivery_id)),
    i.attempts, i.attempts + 1, now(), i.code, i.ordering_key, i.sequence
  from reopened i
  returning delivery_id;
end $$;

CREATE FUNCTION weave.revision_to_use(p_tenant uuid, p_matched uuid, p_current uuid) RETURNS uuid
    LANGUAGE sql STABLE
    RETURN CASE WHEN ((p_matched = p_current) OR weave.is_by_url(p_tenant, p_matched)) THEN p_current ELSE p_matched END;

CREATE FUNCTION weave.scope_path(p_tenant uuid, p_project uuid, p_environment uuid) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return concat_ws(
    '/',
    (select t.name from weave.tenants t where t.id = p_tenant),
    (select p.name from weave.projects p where (p.tenant_id, p.id) = (p_tenant, p_project)),
    (select e.name from weave.environments e where e.id = p_environment)
  );
end $$;

CREATE FUNCTION weave.search_customers(p_tenant uuid, p_project uuid, p_environment uuid, p_text text, p_limit integer) RETURNS TABLE(environment_id uuid, sort_key text)
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET plan_cache_mode TO 'force_custom_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    AS $$
declare
  v_id uuid := weave.as_id(p_text);
  v_key text := weave.name_key(p_text);
begin
  return query
  select e.id, concat(weave.name_key(p.name), ' ', e.name)
  from (
    (
      select id, name from weave.projects
      where tenant_id = p_tenant and deleted_at is null and (p_project is null or id = p_project)
        and weave.name_key(name) collate "C" ^@ v_key
      order by weave.name_key(name) collate "C"
      limit p_limit
    )
    union
    select id, name from weave.projects
    where tenant_id = p_tenant and (p_project is null or id = p_project)
      and id = coalesce((select project_id from weave.environments where id = v_id), v_id)
  ) p
  cross join lateral (
    select id, name from weave.environments
    where (tenant_id, project_id) = (p_tenant, p.id) and deleted_at is null and (p_environment is null or id = p_environment)
    order by name
    limit p_limit
  ) e;
end $$;

CREATE FUNCTION weave.search_projects(p_tenant uuid, p_among uuid[], p_text text, p_after uuid, p_limit integer) RETURNS SETOF weave.projects
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET plan_cache_mode TO 'force_custom_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    AS $$
declare
  v_key text := weave.name_key(p_text);
  v_after_key text := coalesce((select weave.name_key(name) from weave.projects where (tenant_id, id) = (p_tenant, p_after)), '');
begin
  return query
  select * from weave.projects
  where tenant_id = p_tenant and deleted_at is null and (p_among is null or id = any (p_among))
    and weave.name_key(name) collate "C" ^@ v_key
    and weave.name_key(name) collate "C" >= v_after_key
    -- Names may differ only in case.
    and (weave.name_key(name) <> v_after_key or id > p_after)
  order by weave.name_key(name) collate "C", id
  limit p_limit;
end $$;

CREATE FUNCTION weave.search_urls(p_tenant uuid, p_project uuid, p_environment uuid, p_resources text[], p_text text, p_limit integer) RETURNS TABLE(environment_id uuid, id uuid, name text, url text)
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET plan_cache_mode TO 'force_custom_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    AS $$
#variable_conflict use_column
declare
  v_key text := rtrim(weave.url_key(p_text), '/');
begin
  return query
  select r.environment_id, r.id, r.name, case when is_secret then weave.mask_path(r.url) else r.url end
  from (
    (
      select project_id, environment_id, subscription_id, connection_id, id, name, path, url
      from weave.revisions
      where tenant_id = p_tenant and url is not null and weave.url_key(url) collate "C" ^@ v_key
      order by weave.url_key(url) collate "C"
    )
    union all
    select r.project_id, r.environment_id, r.subscription_id, r.connection_id, r.id, r.name, r.path, rtrim(c.base_url, '/') || r.path
    from weave.connections c
    cross join lateral (
      select * from weave.revisions r where (r.environment_id, r.connection_id) = (c.environment_id, c.id) offset 0
    ) r
    where c.tenant_id = p_tenant and weave.url_key(c.base_url) collate "C" ^@ split_part(v_key, '/', 1)
      and weave.url_key(rtrim(c.base_url, '/') || r.path) collate "C" ^@ v_key
  ) r
  cross join lateral weave.is_secret_path(r.environment_id, r.subscription_id, r.path) is_secret
  where v_key <> ''
    -- Matching the start of a secret path would give it away a letter at a time.
    and (not is_secret or v_key !~ '[/?]' or v_key = rtrim(weave.url_key(r.url), '/'))
    and (p_project is null or r.project_id = p_project)
    and (p_environment is null or r.environment_id = p_environment)
    and (p_resources = '{}' or p_resources && array[r.name, r.subscription_id::text, r.id::text, r.connection_id::text])
    and (
      select s.revision_id = r.id and s.deleted_at is null from weave.subscriptions s
      where (s.tenant_id, s.environment_id, s.id) = (p_tenant, r.environment_id, r.subscription_id)
    )
  limit p_limit;
end $$;

CREATE FUNCTION weave.seconds_to_give_up(q weave.queue, r weave.revisions, p_unordered_at timestamp with time zone, p_idle tstzmultirange) RETURNS double precision
    LANGUAGE sql STABLE
    AS $$
  select case
    when r.give_up_seconds is null or q.granted_attempts is not null then null
    when r.give_up_seconds - date_part('epoch', now() - weave.id_time(q.delivery_id)) > (r.retry -> 'ceiling_seconds')::float8
    then (r.retry -> 'ceiling_seconds')::float8
    else r.give_up_seconds + coalesce(q.lost_seconds, 0) - weave.counted_seconds(
      greatest(weave.id_time(q.delivery_id), q.unblocked_at, case when q.ordering_key is not null then p_unordered_at end),
      now(),
      p_idle
    )
  end
$$;

CREATE FUNCTION weave.session_access(p_token uuid, p_tenant uuid) RETURNS json
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
  select json_build_object(
    'uncheckedSeconds', extract(epoch from now() - s.checked_at),
    'expiresAt', s.expires_at,
    'grants', array(
      select json_build_object(
        'role', g.role, 'tenantId', nullif(g.tenant_id, s.tenant_id), 'projectId', g.project_id,
        'environmentId', g.environment_id, 'resources', g.resources, 'groupId', g.principal_id
      )
      from weave.groups_of(k.principal_id) as team
      join weave.grants g on g.tenant_id in (s.tenant_id, p_tenant) and g.principal_id = team.id
      where g.revoked_at is null
      order by team.id desc
    )
  )
  from weave.sessions s
  join weave.tokens k on (k.tenant_id, k.id) = (s.tenant_id, s.token_id)
  where (s.tenant_id, s.token_id) = ('00000000-0000-0000-0000-000000000000', p_token)
$$;

CREATE FUNCTION weave.settle(p_tenants uuid[], p_environments uuid[], p_deliveries uuid[], p_tokens uuid[], p_actions text[], p_outcomes text[], p_http_statuses integer[], p_durations_ms integer[], p_provider_versions text[], p_reasons text[], p_delays_ms double precision[], p_codes text[], p_signals json, p_expired boolean, p_response_key_ids text[] DEFAULT NULL::text[], p_response_ciphertexts text[] DEFAULT NULL::text[]) RETURNS SETOF uuid
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET join_collapse_limit TO '1'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_incremental_sort TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
declare
  v_now timestamptz;
  v_special record;
  v_row weave.queue;
  v_n integer;
begin
  perform weave.apply_signals(p_signals);
  v_now := clock_timestamp();

  for v_special in
    with results as materialized (
      select
        r.*, q.location, q.leased_at, q.leased_revision_id, q.granted_attempts,
        q.attempts + (r.outcome is not null)::integer as attempts
      from unnest(
        p_tenants, p_environments, p_deliveries, p_tokens, p_actions, p_outcomes, p_http_statuses, p_durations_ms,
        p_provider_versions, p_reasons, p_delays_ms, p_codes, p_response_key_ids, p_response_ciphertexts
      ) as r (
        tenant_id, environment_id, delivery_id, token, action, outcome, http_status, duration_ms,
        provider_version, reason, delay_ms, code, response_key_id, response_ciphertext
      )
      left join lateral (
        select q.ctid as location, q.leased_at, q.leased_revision_id, q.attempts, q.granted_attempts
        from weave.queue q
        where (q.tenant_id, q.environment_id, q.delivery_id) = (r.tenant_id, r.environment_id, r.delivery_id)
          and q.lease_token = r.token
          and (q.due > v_now) <> p_expired
          and num_nulls(q.closed_at) = 1
        for update
      ) q on true
    ), recorded as (
      insert into weave.attempts (
        tenant_id, environment_id, delivery_id, id, started_at, finished_at, generation, granted_attempts,
        duration_ms, http_status, outcome, reason, provider_version, revision_id, response_key_id, response_ciphertext
      )
      select
        tenant_id, environment_id, delivery_id, token, leased_at, v_now, attempts, granted_attempts,
        duration_ms, http_status, outcome, reason, provider_version, leased_revision_id, response_key_id, response_ciphertext
      from results
      where location is not null and outcome is not null
    ), requeued as (
      update weave.queue q
      set due = case when r.delay_ms > 0 and not weave.has_changed_under(q) then v_now + r.delay_ms * interval '1 millisecond' end,
          -- The limit on attempts ends a delivery that loses every lease.
          lost_seconds = case
            when p_expired and q.attempts < 20
            then coalesce(q.lost_seconds, 0) + weave.counted_seconds(q.leased_at, v_now, (select weave.idle_time()))
            else q.lost_seconds
          end,
          dropped_attempts = case
            when r.outcome = 'ACK_UNKNOWN' and not p_expired then coalesce(q.dropped_attempts, 0) + 1
            else q.dropped_attempts
          end,
          leased_at = null,
          lease_token = null,
          leased_revision_id = null,
          attempts = r.attempts,
          last_outcome = coalesce(r.outcome, q.last_outcome)
      from results r
      where q.ctid = r.location and r.action = 'requeue'
    ), finished as (
      delete from weave.queue q
      using results r
      where q.ctid = r.location and r.action <> 'requeue'
      returning
        r.action, r.code, r.attempts,
        case when r.action <> 'delivered' or q.ordering_key is not null then q end as queued
    )
    select null::uuid as refused, action, code, attempts, queued from finished where num_nonnulls(queued) = 1
    union all
    select token, null, null, null, null from results where location is null
  loop
    if v_special.refused is not null then
      v_n := array_position(p_tokens, v_special.refused);
      if not weave.settle_closed(
        p_tenants[v_n], p_environments[v_n], p_deliveries[v_n], p_tokens[v_n], p_outcomes[v_n], p_http_statuses[v_n],
        p_durations_ms[v_n], p_provider_versions[v_n], p_reasons[v_n], p_expired,
        p_response_key_ids[v_n], p_response_ciphertexts[v_n]
      ) then
        return next v_special.refused;
      end if;
      continue;
    end if;
    v_row := v_special.queued;
    v_row.attempts := v_special.attempts;
    if v_special.action = 'park' then
      perform weave.park(array[v_row], v_special.code);
    else
      perform weave.advance_key(
        v_row.tenant_id, v_row.subscription_id, v_row.ordering_key, v_row.attempts > 1 or v_row.unblocked_at is not null
      );
    end if;
  end loop;
end $$;

CREATE FUNCTION weave.settle_closed(p_tenant uuid, p_environment uuid, p_delivery uuid, p_token uuid, p_outcome text, p_http_status integer, p_duration_ms integer, p_provider_version text, p_reason text, p_expired boolean, p_response_key_id text, p_response_ciphertext text) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
declare
  v_now timestamptz := clock_timestamp();
  v_row weave.queue;
begin
  delete from weave.queue q
  where (q.tenant_id, q.environment_id, q.delivery_id) = (p_tenant, p_environment, p_delivery)
    and q.closed_at is not null
    and q.lease_token = p_token
    and (q.due > v_now) <> p_expired
  returning * into v_row;
  if not found then
    return false;
  end if;

  if p_outcome is not null then
    v_row.attempts := v_row.attempts + 1;
    insert into weave.attempts (
      tenant_id, environment_id, delivery_id, id, started_at, finished_at, generation, granted_attempts,
      duration_ms, http_status, outcome, reason, provider_version, revision_id, response_key_id, response_ciphertext
    ) values (
      p_tenant, p_environment, p_delivery, p_token, v_row.leased_at, v_now, v_row.attempts, v_row.granted_attempts,
      p_duration_ms, p_http_status, p_outcome, p_reason, p_provider_version, v_row.leased_revision_id,
      p_response_key_id, p_response_ciphertext
    );
  end if;

  if p_outcome is distinct from 'ACK' then
    perform weave.file_as_closed(array[v_row]);
  elsif v_row.ordering_key is not null then
    perform weave.unblock_key(p_tenant, v_row.subscription_id, v_row.ordering_key);
  end if;
  return true;
end $$;

CREATE FUNCTION weave.shut_environments(p_tenant uuid, p_project uuid, p_environment uuid) RETURNS uuid[]
    LANGUAGE plpgsql
    AS $$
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

CREATE FUNCTION weave.source_fingerprint(s weave.revisions) RETURNS text
    LANGUAGE sql STABLE
    RETURN encode(sha256(convert_to(concat_ws(' '::text, (s).id, (s).connection_id, (s).principal_id, (s).signing_slot, (s).path), 'UTF8'::name)), 'hex'::text);

CREATE FUNCTION weave.suggests_down(p_status integer) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN ((p_status IS NULL) OR (p_status >= 500) OR (p_status = ANY (ARRAY[408, 429])));

CREATE FUNCTION weave.tag_set(p_tags jsonb) RETURNS text[]
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$
begin
  return (select array_agg(distinct tag collate "C" order by tag collate "C") from jsonb_array_elements_text(p_tags) as tag);
end $$;

CREATE FUNCTION weave.tag_value(p_tag text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN lower((btrim(split_part(p_tag, ':'::text, '-1'::integer), ' #'::text) COLLATE "C"));

CREATE FUNCTION weave.take_probe(f weave.flows, s weave.subscriptions) RETURNS weave.admission
    LANGUAGE plpgsql
    AS $$
declare
  v_is_regular boolean := f.probe_at <= now();
  v_was_midway boolean := v_is_regular and f.last_probe_id is not null;
  v_candidates tid[];
  v_probe tid;
begin
  if v_is_regular then
    v_candidates := array(select location from weave.oldest_ready(f, f.last_probe_id, 1 + weave.lookahead(f)));
  else
    select locations, first_type into v_candidates, f.last_type from weave.most_promising(f, f.early_probe_after, 1000);
  end if;
  v_probe := (weave.block_followers(f, s, v_candidates))[1];

  if v_is_regular then
    -- Each takes the delivery after the last, so that one bad event cannot keep the breaker open.
    f.last_probe_id := (select delivery_id from weave.queue where ctid = v_probe);
  end if;
  if v_probe is not null then
    f.probe_at := greatest(f.probe_at, now() + weave.probe_gap(case when v_is_regular then f.failing_since end));
    f.early_probe_at := now() + weave.probe_gap(f.silent_since);
    f.early_probe_after := case when v_is_regular then f.early_probe_after else weave.first_new_id() end;
  end if;
  update weave.flows
  set (probe_at, last_probe_id, early_probe_at, early_probe_after, last_type)
    = (f.probe_at, f.last_probe_id, f.early_probe_at, f.early_probe_after, f.last_type)
  where (tenant_id, environment_id, subscription_id) = (f.tenant_id, f.environment_id, f.subscription_id);

  return (
    array_remove(array[v_probe], null),
    case when v_probe is null and (v_was_midway or cardinality(v_candidates) > 0) then 0::float8 end
  );
end $$;

CREATE FUNCTION weave.tenants_granting(p_principal uuid) RETURNS SETOF uuid
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    AS $$
  select distinct tenant_id from weave.grants where principal_id = p_principal and revoked_at is null
$$;

CREATE FUNCTION weave.tidy_backlog() RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    AS $$
declare
  f weave.flows;
  s weave.subscriptions;
  v_batch record;
  v_has_open_incidents boolean := false;
begin
  select * into f from weave.flows where tidy_at <= now() order by tidy_at limit 1 for no key update skip locked;
  if not found then
    return false;
  end if;
  select * into s from weave.subscriptions where (tenant_id, environment_id, id) = (f.tenant_id, f.environment_id, f.subscription_id);

  v_batch := weave.backlog_batch(s.tenant_id, s.environment_id, s.id, f.tidy_after);
  if not s.active then
    perform weave.park_backlog(s.tenant_id, s.environment_id, s.id, f.tidy_after);
  end if;
  if s.deleted_at is not null then
    v_has_open_incidents := weave.close_backlog(s.tenant_id, s.environment_id, s.id, null) is not null;
  end if;
  update weave.queue set blocked = false, due = null
  where (tenant_id, environment_id) = (s.tenant_id, s.environment_id) and delivery_id = any (v_batch.deliveries)
    and blocked and not weave.keeps_order(s, revision_id);

  update weave.flows
  set tidy_after = v_batch.last, tidy_at = case when v_batch.last is not null or v_has_open_incidents then now() end
  where (tenant_id, environment_id, subscription_id) = (s.tenant_id, s.environment_id, s.id);
  return true;
end $$;

CREATE FUNCTION weave.trim_json(p_json text) RETURNS text
    LANGUAGE sql STABLE
    RETURN CASE WHEN ((ascii(p_json) > 32) AND (get_byte(convert_to(p_json, 'UTF8'::name), (octet_length(p_json) - 1)) > 32)) THEN p_json ELSE btrim(p_json, ' 	
'::text) END;

CREATE FUNCTION weave.try_filter(p_tenant uuid, p_environment uuid, p_event_types text[], p_filter jsonpath, p_only_revisions uuid[], p_limit integer) RETURNS TABLE(id uuid, type text, emitted_at timestamp with time zone, matches boolean)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$
  select id, type, emitted_at, coalesce(weave.filterable(data, to_jsonb(tags)) @@ p_filter, false)
  from (
    select *
    from (
      select id, type, emitted_at, data, tags from weave.events
      where (tenant_id, environment_id) = (p_tenant, p_environment) and resource_id is null
      order by id desc
      limit 1000
    ) e
    where weave.matches(p_event_types, (select weave.wildcard_patterns(p_event_types)), type, false)
      and (p_only_revisions is null or exists (
        select from weave.deliveries d
        where (d.tenant_id, d.event_id) = (p_tenant, e.id) and (d.revision_id = any (p_only_revisions)) is true
        offset 0
      ))
    order by id desc
    limit p_limit
  ) latest
$$;

CREATE FUNCTION weave.try_to_wake(p_hints text[]) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
begin
  if cardinality(p_hints) > 0
    and pg_try_advisory_xact_lock(x'77656176'::integer, 0)
    and pg_notification_queue_usage() < 0.25
  then
    perform pg_notify('weave_ready', case when p_hints[65] is null then array_to_string(p_hints, ',') else '' end);
    return true;
  end if;
  return false;
end $$;

CREATE FUNCTION weave.unblock_key(p_tenant uuid, p_subscription uuid, p_key text) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  v_delivery uuid := weave.advance_key(p_tenant, p_subscription, p_key, true);
begin
  if v_delivery is not null then
    perform weave.pass_breakers(p_tenant, array[v_delivery]);
  end if;
end $$;

CREATE FUNCTION weave.url_key(p_url text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN "left"(regexp_replace(lower(p_url), '^https?://'::text, ''::text), 500);

CREATE FUNCTION weave.valid_traceparent(p_given text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $_$
declare
  v_given text collate "C" := btrim(p_given, E' \t');
begin
  return case
    when v_given ~ '^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}(?:$|-)'
      and v_given not like 'ff%'
      and (length(v_given) = 55 or v_given not like '00%')
      and substr(v_given, 4, 32) <> repeat('0', 32)
      and substr(v_given, 37, 16) <> repeat('0', 16)
    then '00' || substr(v_given, 3, 53)
  end;
end $_$;

CREATE FUNCTION weave.vital_signs() RETURNS json
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET jit TO 'off'
    SET enable_bitmapscan TO 'off'
    AS $$
  select json_build_object(
    'backlog', weave.count_cheaply('weave.queue', 'true'),
    'openIncidents', weave.count_cheaply('weave.incidents', 'closed_at is null'),
    'dispatchPaused', upper_inf(c.pauses),
    'oldestDueSeconds', coalesce((
      select greatest(0, date_part('epoch', now() - greatest(since, upper(c.pauses))))
      from weave.oldest_due() as since
      where since is not null and not upper_inf(c.pauses)
    ), 0),
    'subscriptions', (
      select json_build_object(
        'failing', count(failing_since), 'breaker_open', count(probe_at), 'paused', count(pause_reason)
      )
      from weave.flows f
      where num_nonnulls(f.failing_since, f.probe_at, f.pause_reason) > 0 and (
        select s.active from weave.subscriptions s
        where (s.tenant_id, s.environment_id, s.id) = (f.tenant_id, f.environment_id, f.subscription_id)
      )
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

CREATE FUNCTION weave.wake_timers(p_limit integer) RETURNS TABLE(hint text[], next_in_ms double precision)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET row_security TO 'on'
    SET standard_conforming_strings TO 'on'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET join_collapse_limit TO '1'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_incremental_sort TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
declare
  v_now timestamptz := clock_timestamp();
begin
  with woken as (
    update weave.queue set due = null, blocked = false
    where ctid = any (array(
      select ctid from weave.queue
      where due <= v_now and leased_at is null
      order by due
      limit p_limit
      for update skip locked
    ))
    returning concat_ws('/', tenant_id, environment_id, subscription_id) as subscription
  )
  select array(select subscription from woken group by subscription) into hint;

  select 1000 * date_part('epoch', due - v_now) into next_in_ms
  from weave.queue
  where due < 'infinity' and leased_at is null
  order by due
  limit 1;
  return next;
end $$;

CREATE FUNCTION weave.why_unmatched(p_tenant uuid, p_environment uuid, p_type text) RETURNS SETOF text
    LANGUAGE sql STABLE
    AS $$
  select case
    when count(*) = 0 then 'no_subscriptions'
    else case bool_or(s.active) filter (where weave.matches(s.event_types, s.wildcard_patterns, p_type, false))
      when true then 'filtered'
      when false then 'subscription_disabled'
      else 'type_not_subscribed'
    end
  end
  from weave.subscriptions s
  where (s.tenant_id, s.environment_id) = (p_tenant, p_environment) and s.deleted_at is null
$$;

CREATE FUNCTION weave.wildcard_patterns(p_event_types text[]) RETURNS text[]
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
  return array(select replace(replace(t, '_', '\_'), '*', '%') from unnest(p_event_types) t where t like '%*');
end $$;

CREATE FUNCTION weave.with_pause(p_pauses tstzmultirange, p_paused boolean) RETURNS tstzmultirange
    LANGUAGE sql STABLE
    RETURN CASE WHEN p_paused THEN (p_pauses + tstzmultirange(tstzrange(now(), NULL::timestamp with time zone))) ELSE (p_pauses - tstzmultirange(tstzrange(now(), NULL::timestamp with time zone))) END;

CREATE FUNCTION weave.without_odd_escapes(p_json text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE
    AS $$
declare
  -- After this, every backslash begins an escape and every quote bounds a string.
  v_json text := replace(replace(p_json, '\\', '\u005c'), '\"', '\u0022');
begin
  -- Valid JSON has no raw control character, so one can stand in for the \u of a whole pair meanwhile.
  v_json := regexp_replace(v_json, '\\u([dD][89abAB]..)\\u([dD][c-fC-F]..)', E'\x01\\1\x01\\2', 'g');
  v_json := regexp_replace(v_json, '\\u[dD][89a-fA-F]..', '\\uffff', 'g');
  return replace(replace(v_json, '\u0000', '\u0001'), E'\x01', '\u');
end $$;

CREATE FUNCTION weave.without_resends(p_rows weave.queue[]) RETURNS weave.queue[]
    LANGUAGE plpgsql
    AS $$
declare
  v_resends uuid[] := array(
    select delivery_id from unnest(p_rows)
    where granted_attempts is not null and weave.delivered_at(tenant_id, environment_id, delivery_id) is not null
  );
begin
  if cardinality(v_resends) = 0 then
    return p_rows;
  end if;
  perform weave.unblock_key(tenant_id, subscription_id, ordering_key)
  from (
    select distinct tenant_id, subscription_id, ordering_key from unnest(p_rows)
    where ordering_key is not null and delivery_id = any (v_resends)
  ) freed;
  return array(select q from unnest(p_rows) q where q.delivery_id <> all (v_resends));
end $$;

CREATE FUNCTION weave.without_vast_numbers(p_json text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  select string_agg(
    case when n % 2 = 0 then part else regexp_replace(
      regexp_replace(part, '([eE][+-]?)0*[1-9][0-9]{4,}', '\1' || '9999', 'g'), '([0-9]{200}[0-9]{200})[0-9]+', '\1', 'g'
    ) end,
    '"' order by n
  )
  from string_to_table(p_json, '"') with ordinality as parts (part, n)
$$;

CREATE TABLE weave.activations (
    tenant_id uuid NOT NULL,
    environment_id uuid NOT NULL,
    id uuid DEFAULT weave.time_ordered_id() NOT NULL,
    project_id uuid NOT NULL,
    version_id uuid NOT NULL,
    revision integer NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    retired_at timestamp with time zone
);

ALTER TABLE ONLY weave.activations FORCE ROW LEVEL SECURITY;

CREATE TABLE weave.attempt_tallies (
    tenant_id uuid NOT NULL,
    environment_id uuid NOT NULL,
    subscription_id uuid NOT NULL,
    minute timestamp with time zone NOT NULL,
    acknowledged integer NOT NULL,
    failed integer NOT NULL,
    total_duration_ms bigint NOT NULL,
    last_attempt_at timestamp with time zone,
    only_failed boolean DEFAULT false NOT NULL
)
WITH (fillfactor='80');

ALTER TABLE ONLY weave.attempt_tallies FORCE ROW LEVEL SECURITY;

CREATE TABLE weave.attempts (
    tenant_id uuid NOT NULL,
    environment_id uuid NOT NULL,
    delivery_id uuid NOT NULL,
    id uuid NOT NULL,
    started_at timestamp with time zone NOT NULL,
    finished_at timestamp with time zone NOT NULL,
    generation integer NOT NULL,
    granted_attempts integer,
    duration_ms integer,
    http_status smallint,
    outcome text NOT NULL,
    reason text,
    provider_version text,
    revision_id uuid,
    response_key_id text,
    response_ciphertext text,
    CONSTRAINT generation_counts_from_one CHECK ((generation > 0)),
    CONSTRAINT only_a_failure_has_a_reason CHECK (((reason IS NULL) OR (outcome = ANY ('{DELIVERY_FAILED,ACK_UNKNOWN}'::text[])))),
    CONSTRAINT only_an_answer_has_a_status CHECK (((http_status IS NULL) OR (outcome = ANY ('{ACK,RECEIVER_FAILURE}'::text[])))),
    CONSTRAINT outcome_is_known CHECK ((outcome = ANY ('{ACK,RECEIVER_FAILURE,DELIVERY_FAILED,AUTHORITY_REVOKED,ACK_UNKNOWN}'::text[])))
);

ALTER TABLE ONLY weave.attempts FORCE ROW LEVEL SECURITY;

CREATE TABLE weave.audit_records (
    tenant_id uuid NOT NULL,
    id uuid DEFAULT weave.time_ordered_id() NOT NULL,
    project_id uuid,
    environment_id uuid,
    principal_id uuid NOT NULL,
    actor text DEFAULT 'api'::text NOT NULL,
    action text NOT NULL,
    resource_id uuid,
    details jsonb DEFAULT '{}'::jsonb NOT NULL,
    request_id text,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);

ALTER TABLE ONLY weave.audit_records FORCE ROW LEVEL SECURITY;

CREATE TABLE weave.connections (
    tenant_id uuid NOT NULL,
    id uuid DEFAULT weave.time_ordered_id() NOT NULL,
    project_id uuid NOT NULL,
    environment_id uuid NOT NULL,
    name text NOT NULL,
    revision integer NOT NULL,
    connector_version_id uuid NOT NULL,
    base_url text NOT NULL,
    auth text NOT NULL,
    secret_ref jsonb DEFAULT '{}'::jsonb NOT NULL,
    allowed_destinations text[] NOT NULL,
    principal_id uuid NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);

ALTER TABLE ONLY weave.connections FORCE ROW LEVEL SECURITY;

CREATE TABLE weave.definitions (
    tenant_id uuid NOT NULL,
    project_id uuid NOT NULL,
    id uuid DEFAULT weave.time_ordered_id() NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    version text NOT NULL,
    digest text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);

ALTER TABLE ONLY weave.definitions FORCE ROW LEVEL SECURITY;

CREATE TABLE weave.incidents (
    tenant_id uuid NOT NULL,
    environment_id uuid NOT NULL,
    delivery_id uuid NOT NULL,
    subscription_id uuid NOT NULL,
    revision_id uuid NOT NULL,
    parked_at timestamp with time zone NOT NULL,
    closed_at timestamp with time zone,
    sequence bigint,
    attempts integer NOT NULL,
    granted_attempts integer,
    code text NOT NULL,
    ordering_key text,
    replaced_by uuid,
    CONSTRAINT code_is_known CHECK ((code = ANY (ARRAY['RECEIVER_FAILURE'::text, 'DELIVERY_FAILED'::text, 'AUTHORITY_REVOKED'::text, 'ACK_UNKNOWN'::text, 'DELIVERY_EXHAUSTED'::text, 'DELIVERY_EXPIRED'::text, 'SUBSCRIPTION_DISABLED'::text, 'DELIVERY_CLOSED'::text]))),
    CONSTRAINT key_has_sequence CHECK (((ordering_key IS NULL) = (sequence IS NULL))),
    CONSTRAINT replaced_is_closed CHECK (((replaced_by IS NULL) OR (closed_at IS NOT NULL)))
);

ALTER TABLE ONLY weave.incidents FORCE ROW LEVEL SECURITY;

CREATE VIEW weave.delivery_states WITH (security_invoker='true') AS
 SELECT d.tenant_id,
    d.id,
        CASE
            WHEN (q.leased_at IS NOT NULL) THEN 'leased'::text
            WHEN (q.attempts > 0) THEN 'retry'::text
            WHEN (q.attempts = 0) THEN 'pending'::text
            WHEN (i.code IS NOT NULL) THEN 'incident'::text
            WHEN (acknowledged.at IS NOT NULL) THEN 'delivered'::text
            ELSE NULL::text
        END AS status,
    COALESCE(i.code, a.outcome) AS code,
    a.http_status,
    a.reason,
    COALESCE(a.generation, 0) AS attempts,
    COALESCE(q.granted_attempts, i.granted_attempts, a.granted_attempts) AS granted_attempts,
    ( SELECT r.retry
           FROM weave.revisions r
          WHERE ((r.tenant_id = d.tenant_id) AND (r.id = used.id))) AS retry,
    ( SELECT r.ordered
           FROM weave.revisions r
          WHERE ((r.tenant_id = d.tenant_id) AND (r.id = used.id))) AS ordered,
    d.event_id,
    d.event_type,
    d.subscription_id,
    d.revision_id,
    used.id AS revision_to_use,
    s.name AS subscription_name,
    s.project_id,
    d.environment_id,
    d.ordering_key,
        CASE
            WHEN q.blocked THEN ( SELECT heads.delivery_id
               FROM (( SELECT h.delivery_id,
                        h.sequence
                       FROM weave.queue h
                      WHERE ((h.tenant_id = d.tenant_id) AND (h.subscription_id = d.subscription_id) AND (h.ordering_key = d.ordering_key))
                      ORDER BY h.sequence
                     LIMIT 1)
                    UNION ALL
                    ( SELECT h.delivery_id,
                        h.sequence
                       FROM weave.incidents h
                      WHERE (((h.tenant_id = d.tenant_id) AND (h.subscription_id = d.subscription_id) AND (h.ordering_key = d.ordering_key)) AND (h.closed_at IS NULL))
                      ORDER BY h.sequence
                     LIMIT 1)) heads
              ORDER BY heads.sequence
             LIMIT 1)
            ELSE NULL::uuid
        END AS blocked_by,
    weave.id_time(d.id) AS created_at,
        CASE
            WHEN ((q.leased_at IS NULL) AND (NOT q.blocked)) THEN COALESCE(q.due,
            CASE
                WHEN (q.attempts = 0) THEN weave.id_time(d.id)
                ELSE now()
            END)
            ELSE NULL::timestamp with time zone
        END AS next_attempt_at,
    acknowledged.at AS delivered_at,
    COALESCE(i.closed_at, q.closed_at) AS closed_at,
    GREATEST(weave.id_time(d.id), q.granted_at, q.leased_at, q.closed_at, a.finished_at, i.parked_at, i.closed_at) AS changed_at,
        CASE
            WHEN (i.code IS NOT NULL) THEN i.replaced_by
            WHEN ((q.attempts IS NULL) AND (used.id <> d.revision_id)) THEN ( SELECT (max(((later.id)::text COLLATE "C")))::uuid AS max
               FROM weave.deliveries later
              WHERE (((later.tenant_id = d.tenant_id) AND (later.event_id = d.event_id)) AND (((later.subscription_id = d.subscription_id) AND (later.id > d.id)) IS TRUE)))
            ELSE NULL::uuid
        END AS replaced_by
   FROM ((((((weave.deliveries d
     CROSS JOIN LATERAL ( SELECT s_1.tenant_id,
            s_1.environment_id,
            s_1.id,
            s_1.project_id,
            s_1.name,
            s_1.revision_id,
            s_1.active,
            s_1.event_types,
            s_1.wildcard_patterns,
            s_1.ordered,
            s_1.created_at,
            s_1.enabled_at,
            s_1.deleted_at,
            s_1.filter
           FROM weave.subscriptions s_1
          WHERE ((s_1.tenant_id = d.tenant_id) AND (s_1.environment_id = d.environment_id) AND (s_1.id = d.subscription_id))
         LIMIT 1) s)
     CROSS JOIN LATERAL ( SELECT weave.revision_to_use(d.tenant_id, d.revision_id, s.revision_id) AS id) used)
     LEFT JOIN LATERAL ( SELECT q_1.tenant_id,
            q_1.environment_id,
            q_1.subscription_id,
            q_1.delivery_id,
            q_1.revision_id,
            q_1.event_id,
            q_1.due,
            q_1.leased_at,
            q_1.sequence,
            q_1.lease_token,
            q_1.attempts,
            q_1.granted_attempts,
            q_1.blocked,
            q_1.last_outcome,
            q_1.ordering_key,
            q_1.leased_revision_id,
            q_1.dropped_attempts,
            q_1.unblocked_at,
            q_1.lost_seconds,
            q_1.granted_at,
            q_1.closed_at
           FROM weave.queue q_1
          WHERE ((q_1.tenant_id = d.tenant_id) AND (q_1.environment_id = d.environment_id) AND (q_1.delivery_id = d.id))
         LIMIT 1) q ON (true))
     LEFT JOIN LATERAL ( SELECT i_1.tenant_id,
            i_1.environment_id,
            i_1.delivery_id,
            i_1.subscription_id,
            i_1.revision_id,
            i_1.parked_at,
            i_1.closed_at,
            i_1.sequence,
            i_1.attempts,
            i_1.granted_attempts,
            i_1.code,
            i_1.ordering_key,
            i_1.replaced_by
           FROM weave.incidents i_1
          WHERE ((i_1.tenant_id = d.tenant_id) AND (i_1.environment_id = d.environment_id) AND (i_1.delivery_id = d.id))
         LIMIT 1) i ON (true))
     LEFT JOIN LATERAL ( SELECT a_1.tenant_id,
            a_1.environment_id,
            a_1.delivery_id,
            a_1.id,
            a_1.started_at,
            a_1.finished_at,
            a_1.generation,
            a_1.granted_attempts,
            a_1.duration_ms,
            a_1.http_status,
            a_1.outcome,
            a_1.reason,
            a_1.provider_version,
            a_1.revision_id,
            a_1.response_key_id,
            a_1.response_ciphertext
           FROM weave.attempts a_1
          WHERE ((a_1.tenant_id = d.tenant_id) AND (a_1.environment_id = d.environment_id) AND (a_1.delivery_id = d.id))
          ORDER BY a_1.generation DESC
         LIMIT 1) a ON (true))
     CROSS JOIN LATERAL ( SELECT
                CASE
                    WHEN ((a.generation > 1) AND (a.granted_attempts IS NOT NULL)) THEN weave.delivered_at(d.tenant_id, d.environment_id, d.id)
                    WHEN (a.outcome = 'ACK'::text) THEN a.finished_at
                    ELSE NULL::timestamp with time zone
                END AS at) acknowledged);

CREATE TABLE weave.dispatch_control (
    singleton boolean DEFAULT true NOT NULL,
    pauses tstzmultirange DEFAULT '{}'::tstzmultirange NOT NULL,
    attended_at timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    outages tstzmultirange DEFAULT '{}'::tstzmultirange NOT NULL,
    CONSTRAINT dispatch_control_singleton_check CHECK (singleton)
);

CREATE TABLE weave.environment_cursors (
    tenant_id uuid NOT NULL,
    last_environment_id uuid DEFAULT '00000000-0000-0000-0000-000000000000'::uuid NOT NULL
);

ALTER TABLE ONLY weave.environment_cursors FORCE ROW LEVEL SECURITY;

CREATE TABLE weave.event_tags (
    tenant_id uuid NOT NULL,
    environment_id uuid NOT NULL,
    event_id uuid NOT NULL,
    value text NOT NULL COLLATE pg_catalog."C",
    tag text NOT NULL COLLATE pg_catalog."C"
)
WITH (vacuum_truncate='false');

ALTER TABLE ONLY weave.event_tags FORCE ROW LEVEL SECURITY;

CREATE TABLE weave.event_types (
    tenant_id uuid NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    description text,
    schema text,
    example text,
    deprecated boolean NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
);

ALTER TABLE ONLY weave.event_types FORCE ROW LEVEL SECURITY;

CREATE TABLE weave.events (
    tenant_id uuid NOT NULL,
    id uuid NOT NULL,
    project_id uuid NOT NULL,
    environment_id uuid,
    resource_id uuid,
    emitted_at timestamp with time zone NOT NULL,
    type text NOT NULL,
    idempotency_key text,
    ordering_key text,
    data text NOT NULL,
    tags text[],
    traceparent text,
    unmatched text
)
WITH (vacuum_truncate='false', toast.vacuum_truncate='false');
ALTER TABLE ONLY weave.events ALTER COLUMN data SET COMPRESSION lz4;

ALTER TABLE ONLY weave.events FORCE ROW LEVEL SECURITY;

CREATE TABLE weave.grants (
    tenant_id uuid NOT NULL,
    id uuid DEFAULT weave.time_ordered_id() NOT NULL,
    principal_id uuid NOT NULL,
    role text NOT NULL,
    project_id uuid,
    environment_id uuid,
    resources text[] DEFAULT '{}'::text[] NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone,
    CONSTRAINT environment_needs_project CHECK (((environment_id IS NULL) OR (project_id IS NOT NULL)))
);

ALTER TABLE ONLY weave.grants FORCE ROW LEVEL SECURITY;

CREATE TABLE weave.heartbeats (
    dispatcher_id uuid NOT NULL,
    alive_until timestamp with time zone NOT NULL
);

CREATE TABLE weave.migration_positions (
    name text NOT NULL,
    "position" text NOT NULL,
    rows bigint NOT NULL
);

CREATE TABLE weave.migrations (
    name text NOT NULL,
    sha256 text NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE SEQUENCE weave.ordering_sequence
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

CREATE TABLE weave.purges (
    tenant_id uuid NOT NULL,
    project_id uuid NOT NULL,
    environment_id uuid,
    deleted_at timestamp with time zone DEFAULT now() NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    emptied_at timestamp with time zone
);

ALTER TABLE ONLY weave.purges REPLICA IDENTITY FULL;

ALTER TABLE ONLY weave.purges FORCE ROW LEVEL SECURITY;

CREATE TABLE weave.retention_pass (
    singleton boolean DEFAULT true NOT NULL,
    at_tenant uuid DEFAULT '00000000-0000-0000-0000-000000000000'::uuid NOT NULL,
    after_place uuid DEFAULT '00000000-0000-0000-0000-000000000000'::uuid NOT NULL,
    events bigint DEFAULT 0 NOT NULL,
    deliveries bigint DEFAULT 0 NOT NULL,
    attempts bigint DEFAULT 0 NOT NULL,
    skipped bigint DEFAULT 0 NOT NULL,
    finished_at timestamp with time zone,
    CONSTRAINT retention_pass_singleton_check CHECK (singleton)
);

CREATE VIEW weave.revision_authority WITH (security_invoker='true') AS
 SELECT r.tenant_id,
    r.id AS revision_id,
    r.project_id,
    r.environment_id,
    r.subscription_id,
    r.kind,
    r.path,
    r.format,
    r.envelope,
    r.header_prefix,
    r.statuses,
    r.retry,
    r.timeout_seconds,
    COALESCE(r.url, c.base_url) AS base_url,
    c.allowed_destinations,
    (c.secret_ref ->> r.signing_slot) AS handle,
    (r.auth IS NOT NULL) AS has_auth,
    (r.tls IS NOT NULL) AS has_tls,
    r.keep_responses,
    r.send_traceparent,
    json_build_object('scope', json_build_object('tenantId', r.tenant_id, 'projectId', r.project_id, 'environmentId', r.environment_id), 'name', r.name, 'subscriptionId', r.subscription_id, 'permission',
        CASE r.kind
            WHEN 'url'::text THEN ( SELECT
                    CASE
                        WHEN (NOT s.active) THEN 'disabled'::text
                        WHEN (s.revision_id <> r.id) THEN 'edited'::text
                        ELSE 'intact'::text
                    END AS "case"
               FROM weave.subscriptions s
              WHERE ((s.tenant_id = r.tenant_id) AND (s.environment_id = r.environment_id) AND (s.id = r.subscription_id)))
            ELSE weave.binding_state(r.*)
        END, 'owner',
        CASE
            WHEN (r.kind = 'reviewed'::text) THEN weave.owner_of(r.*, c.name)
            ELSE NULL::json
        END) AS authority
   FROM (weave.revisions r
     LEFT JOIN LATERAL ( SELECT c_1.id,
            c_1.name,
            c_1.base_url,
            c_1.allowed_destinations,
            c_1.secret_ref
           FROM weave.connections c_1
          WHERE ((c_1.tenant_id = r.tenant_id) AND (c_1.environment_id = r.environment_id) AND (c_1.id = r.connection_id))
         LIMIT 1) c ON (true));

CREATE TABLE weave.run_transitions (
    tenant_id uuid NOT NULL,
    environment_id uuid NOT NULL,
    run_id uuid NOT NULL,
    sequence integer NOT NULL,
    project_id uuid NOT NULL,
    status text NOT NULL,
    event_id uuid NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);

ALTER TABLE ONLY weave.run_transitions FORCE ROW LEVEL SECURITY;

CREATE TABLE weave.schema_release (
    singleton boolean DEFAULT true NOT NULL,
    release text NOT NULL,
    oldest_release_served text NOT NULL,
    definitions_sha256 text NOT NULL,
    CONSTRAINT schema_release_singleton_check CHECK (singleton)
);

CREATE TABLE weave.stored_secrets (
    tenant_id uuid NOT NULL,
    environment_id uuid NOT NULL,
    subscription_id uuid NOT NULL,
    id uuid DEFAULT weave.time_ordered_id() NOT NULL,
    purpose text NOT NULL,
    key_id text NOT NULL,
    ciphertext text NOT NULL,
    retires_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT purpose_is_known CHECK ((purpose = ANY (ARRAY['signing'::text, 'headers'::text, 'auth'::text, 'tls'::text])))
);

ALTER TABLE ONLY weave.stored_secrets FORCE ROW LEVEL SECURITY;

CREATE VIEW weave.sending_terms WITH (security_invoker='true') AS
 SELECT a.tenant_id,
    a.revision_id,
    ( SELECT to_json(terms.*) AS to_json
           FROM ( SELECT a.revision_id AS id,
                    a.kind,
                    a.base_url AS "baseUrl",
                    a.allowed_destinations AS "allowedDestinations",
                    a.path,
                    a.handle,
                        CASE
                            WHEN (a.handle IS NOT NULL) THEN weave.scope_path(a.tenant_id, a.project_id, a.environment_id)
                            ELSE NULL::text
                        END AS "scopeName",
                    ARRAY( SELECT json_build_object('id', k.id, 'purpose', k.purpose, 'keyId', k.key_id, 'ciphertext', k.ciphertext) AS json_build_object
                           FROM weave.stored_secrets k
                          WHERE ((a.kind = 'url'::text) AND ((k.tenant_id = a.tenant_id) AND (k.environment_id = a.environment_id) AND (k.subscription_id = a.subscription_id)) AND COALESCE((k.retires_at > now()), true))
                          ORDER BY k.id) AS "storedSecrets",
                    a.has_auth AS "hasAuth",
                    a.has_tls AS "hasTls",
                    a.format,
                    a.envelope,
                    a.header_prefix AS "headerPrefix",
                    a.statuses,
                    a.retry,
                    a.timeout_seconds AS "timeoutSeconds",
                    a.keep_responses AS "keepResponses",
                    a.send_traceparent AS "sendTraceparent",
                    ( SELECT (f.failures > 0)
                           FROM weave.flows f
                          WHERE ((f.tenant_id = a.tenant_id) AND (f.environment_id = a.environment_id) AND (f.subscription_id = a.subscription_id))) AS "hasFailures",
                    a.authority) terms) AS terms
   FROM weave.revision_authority a;

CREATE TABLE weave.sessions (
    tenant_id uuid NOT NULL,
    token_id uuid NOT NULL,
    key_id text NOT NULL,
    ciphertext text NOT NULL,
    checked_at timestamp with time zone DEFAULT now() NOT NULL,
    checking_until timestamp with time zone,
    expires_at timestamp with time zone NOT NULL
);

ALTER TABLE ONLY weave.sessions FORCE ROW LEVEL SECURITY;

CREATE TABLE weave.source_bindings (
    tenant_id uuid NOT NULL,
    environment_id uuid NOT NULL,
    id uuid NOT NULL,
    connection_id uuid NOT NULL,
    revision_id uuid NOT NULL,
    principal_id uuid NOT NULL,
    source_fingerprint text NOT NULL,
    generation integer DEFAULT 1 NOT NULL,
    revoked_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);

ALTER TABLE ONLY weave.source_bindings FORCE ROW LEVEL SECURITY;

CREATE TABLE weave.subscription_cursors (
    tenant_id uuid NOT NULL,
    environment_id uuid NOT NULL,
    last_subscription_id uuid DEFAULT '00000000-0000-0000-0000-000000000000'::uuid NOT NULL
)
WITH (vacuum_truncate='false');

ALTER TABLE ONLY weave.subscription_cursors FORCE ROW LEVEL SECURITY;

CREATE TABLE weave.subscription_defaults (
    tenant_id uuid NOT NULL,
    settings jsonb NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
);

ALTER TABLE ONLY weave.subscription_defaults FORCE ROW LEVEL SECURITY;

CREATE TABLE weave.tenant_cursor (
    singleton boolean DEFAULT true NOT NULL,
    last_tenant_id uuid DEFAULT '00000000-0000-0000-0000-000000000000'::uuid NOT NULL,
    CONSTRAINT tenant_cursor_singleton_check CHECK (singleton)
);

CREATE TABLE weave.tenant_tallies (
    tenant_id uuid NOT NULL,
    minute timestamp with time zone NOT NULL,
    acknowledged bigint NOT NULL,
    failed bigint NOT NULL,
    total_duration_ms bigint NOT NULL
)
WITH (fillfactor='80');

ALTER TABLE ONLY weave.tenant_tallies FORCE ROW LEVEL SECURITY;

CREATE TABLE weave.tenants (
    id uuid DEFAULT weave.time_ordered_id() NOT NULL,
    name weave.scope_name NOT NULL,
    operations_environment_id uuid,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);

ALTER TABLE ONLY weave.tenants FORCE ROW LEVEL SECURITY;

CREATE TABLE weave.tokens (
    tenant_id uuid NOT NULL,
    id uuid DEFAULT weave.time_ordered_id() NOT NULL,
    principal_id uuid NOT NULL,
    name text,
    sha256 bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    revoked_at timestamp with time zone
);

ALTER TABLE ONLY weave.tokens FORCE ROW LEVEL SECURITY;

ALTER TABLE ONLY weave.activations
    ADD CONSTRAINT activations_pkey PRIMARY KEY (tenant_id, environment_id, id);

ALTER TABLE ONLY weave.attempt_tallies
    ADD CONSTRAINT attempt_tallies_pkey PRIMARY KEY (tenant_id, environment_id, subscription_id, minute);

ALTER TABLE ONLY weave.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (tenant_id, environment_id, delivery_id, generation);

ALTER TABLE ONLY weave.audit_records
    ADD CONSTRAINT audit_records_pkey PRIMARY KEY (tenant_id, id);

ALTER TABLE ONLY weave.connections
    ADD CONSTRAINT connections_pkey PRIMARY KEY (tenant_id, id);

ALTER TABLE ONLY weave.connections
    ADD CONSTRAINT connections_tenant_id_environment_id_id_key UNIQUE (tenant_id, environment_id, id);

ALTER TABLE ONLY weave.connections
    ADD CONSTRAINT connections_tenant_id_environment_id_name_revision_key UNIQUE (tenant_id, environment_id, name, revision);

ALTER TABLE ONLY weave.definitions
    ADD CONSTRAINT definitions_pkey PRIMARY KEY (tenant_id, project_id, id);

ALTER TABLE ONLY weave.definitions
    ADD CONSTRAINT definitions_tenant_id_project_id_kind_name_version_key UNIQUE (tenant_id, project_id, kind, name, version);

ALTER TABLE ONLY weave.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (tenant_id, id);

ALTER TABLE ONLY weave.deliveries
    ADD CONSTRAINT deliveries_tenant_id_event_id_revision_id_key UNIQUE (tenant_id, event_id, revision_id);

ALTER TABLE ONLY weave.dispatch_control
    ADD CONSTRAINT dispatch_control_pkey PRIMARY KEY (singleton);

ALTER TABLE ONLY weave.environment_cursors
    ADD CONSTRAINT environment_cursors_pkey PRIMARY KEY (tenant_id);

ALTER TABLE ONLY weave.environments
    ADD CONSTRAINT environments_id_key UNIQUE (id);

ALTER TABLE ONLY weave.environments
    ADD CONSTRAINT environments_pkey PRIMARY KEY (tenant_id, project_id, id);

ALTER TABLE ONLY weave.event_tags
    ADD CONSTRAINT event_tags_pkey PRIMARY KEY (tenant_id, value, tag, event_id);

ALTER TABLE ONLY weave.event_types
    ADD CONSTRAINT event_types_pkey PRIMARY KEY (tenant_id, name);

ALTER TABLE ONLY weave.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (tenant_id, id);

ALTER TABLE ONLY weave.flows
    ADD CONSTRAINT flows_pkey PRIMARY KEY (tenant_id, environment_id, subscription_id);

ALTER TABLE ONLY weave.grants
    ADD CONSTRAINT grants_pkey PRIMARY KEY (tenant_id, id);

ALTER TABLE ONLY weave.heartbeats
    ADD CONSTRAINT heartbeats_pkey PRIMARY KEY (dispatcher_id);

ALTER TABLE ONLY weave.incidents
    ADD CONSTRAINT incidents_pkey PRIMARY KEY (tenant_id, delivery_id);

ALTER TABLE ONLY weave.migration_positions
    ADD CONSTRAINT migration_positions_pkey PRIMARY KEY (name);

ALTER TABLE ONLY weave.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (name);

ALTER TABLE ONLY weave.portal_links
    ADD CONSTRAINT portal_links_pkey PRIMARY KEY (tenant_id, environment_id, id);

ALTER TABLE ONLY weave.portal_links
    ADD CONSTRAINT portal_links_sha256_key UNIQUE (sha256);

ALTER TABLE ONLY weave.portal_settings
    ADD CONSTRAINT portal_settings_pkey PRIMARY KEY (tenant_id);

ALTER TABLE ONLY weave.principals
    ADD CONSTRAINT principals_id_key UNIQUE (id);

ALTER TABLE ONLY weave.principals
    ADD CONSTRAINT principals_pkey PRIMARY KEY (tenant_id, id);

ALTER TABLE ONLY weave.projects
    ADD CONSTRAINT projects_pkey PRIMARY KEY (tenant_id, id);

ALTER TABLE ONLY weave.purges
    ADD CONSTRAINT purges_tenant_id_project_id_environment_id_key UNIQUE NULLS NOT DISTINCT (tenant_id, project_id, environment_id);

ALTER TABLE ONLY weave.queue
    ADD CONSTRAINT queue_pkey PRIMARY KEY (tenant_id, environment_id, delivery_id);

ALTER TABLE ONLY weave.retention_pass
    ADD CONSTRAINT retention_pass_pkey PRIMARY KEY (singleton);

ALTER TABLE ONLY weave.revisions
    ADD CONSTRAINT revisions_environment_id_subscription_id_revision_key UNIQUE (environment_id, subscription_id, revision);

ALTER TABLE ONLY weave.revisions
    ADD CONSTRAINT revisions_pkey PRIMARY KEY (tenant_id, id);

ALTER TABLE ONLY weave.run_transitions
    ADD CONSTRAINT run_transitions_pkey PRIMARY KEY (tenant_id, environment_id, run_id, sequence);

ALTER TABLE ONLY weave.schema_release
    ADD CONSTRAINT schema_release_pkey PRIMARY KEY (singleton);

ALTER TABLE ONLY weave.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (tenant_id, token_id);

ALTER TABLE ONLY weave.source_bindings
    ADD CONSTRAINT source_bindings_pkey PRIMARY KEY (tenant_id, environment_id, id);

ALTER TABLE ONLY weave.stored_secrets
    ADD CONSTRAINT stored_secrets_pkey PRIMARY KEY (tenant_id, environment_id, subscription_id, id);

ALTER TABLE ONLY weave.subscription_cursors
    ADD CONSTRAINT subscription_cursors_pkey PRIMARY KEY (tenant_id, environment_id);

ALTER TABLE ONLY weave.subscription_defaults
    ADD CONSTRAINT subscription_defaults_pkey PRIMARY KEY (tenant_id);

ALTER TABLE ONLY weave.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (tenant_id, environment_id, id);

ALTER TABLE ONLY weave.tenant_cursor
    ADD CONSTRAINT tenant_cursor_pkey PRIMARY KEY (singleton);

ALTER TABLE ONLY weave.tenant_tallies
    ADD CONSTRAINT tenant_tallies_pkey PRIMARY KEY (tenant_id, minute);

ALTER TABLE ONLY weave.tenants
    ADD CONSTRAINT tenants_name_key UNIQUE (name);

ALTER TABLE ONLY weave.tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (id);

ALTER TABLE ONLY weave.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (tenant_id, id);

ALTER TABLE ONLY weave.tokens
    ADD CONSTRAINT tokens_sha256_key UNIQUE (sha256);

CREATE INDEX activations_by_version ON weave.activations USING btree (tenant_id, environment_id, version_id);

CREATE INDEX attempts_by_response_key ON weave.attempts USING btree (response_key_id) WHERE (response_key_id IS NOT NULL);

CREATE INDEX connections_by_url ON weave.connections USING btree (tenant_id, weave.url_key(base_url) COLLATE "C");

CREATE INDEX deliveries_by_environment ON weave.deliveries USING btree (tenant_id, environment_id, id);

CREATE INDEX deliveries_by_revision ON weave.deliveries USING btree (tenant_id, revision_id, id);

CREATE INDEX deliveries_by_type ON weave.deliveries USING btree (tenant_id, environment_id, event_type, id);

CREATE INDEX deliveries_by_type_in_tenant ON weave.deliveries USING btree (tenant_id, event_type, id);

CREATE INDEX environments_by_name ON weave.environments USING btree (tenant_id, project_id, name, deleted_at);

CREATE UNIQUE INDEX environments_live_name ON weave.environments USING btree (tenant_id, project_id, name) WHERE (num_nonnulls(deleted_at) = 0);

CREATE INDEX event_tags_by_environment ON weave.event_tags USING btree (tenant_id, environment_id, value, tag, event_id);

CREATE INDEX events_built_in_by_age ON weave.events USING btree (tenant_id, weave.place_in_time(emitted_at, id)) WHERE (resource_id IS NOT NULL);

CREATE INDEX events_built_in_by_scope ON weave.events USING btree (tenant_id, project_id, environment_id) WHERE (resource_id IS NOT NULL);

CREATE INDEX events_by_key ON weave.events USING btree (tenant_id, idempotency_key, id) WHERE ((idempotency_key IS NOT NULL) AND (resource_id IS NULL));

CREATE INDEX events_by_type ON weave.events USING btree (tenant_id, type, id, environment_id) WHERE (resource_id IS NULL);

CREATE UNIQUE INDEX events_idempotent ON weave.events USING btree (tenant_id, environment_id, idempotency_key) WHERE (idempotency_key IS NOT NULL);

CREATE INDEX events_listed ON weave.events USING btree (tenant_id, environment_id, id) WHERE (resource_id IS NULL);

CREATE INDEX flows_failing ON weave.flows USING btree (tenant_id, subscription_id) WHERE (num_nonnulls(failing_since) = 1);

CREATE INDEX flows_in_trouble ON weave.flows USING btree (tenant_id, environment_id, subscription_id) WHERE ((failing_since IS NOT NULL) OR (pause_reason = 'gone'::text));

CREATE INDEX flows_paused ON weave.flows USING btree (tenant_id, subscription_id) WHERE (num_nonnulls(pause_reason) = 1);

CREATE INDEX flows_to_tidy ON weave.flows USING btree (tidy_at) WHERE (tidy_at IS NOT NULL);

CREATE INDEX grants_held ON weave.grants USING btree (tenant_id, principal_id) WHERE (revoked_at IS NULL);

CREATE INDEX groups_by_name ON weave.principals USING btree (name) WHERE (kind = 'group'::text);

CREATE INDEX incidents_by_environment ON weave.incidents USING btree (tenant_id, environment_id, delivery_id);

CREATE INDEX incidents_open ON weave.incidents USING btree (tenant_id, subscription_id, delivery_id) WHERE (closed_at IS NULL);

CREATE INDEX incidents_open_in_environment ON weave.incidents USING btree (tenant_id, environment_id, delivery_id) WHERE (num_nonnulls(closed_at) = 0);

CREATE INDEX incidents_open_in_tenant ON weave.incidents USING btree (tenant_id, delivery_id) WHERE (num_nonnulls(closed_at) = 0);

CREATE INDEX incidents_order ON weave.incidents USING btree (tenant_id, subscription_id, ordering_key, sequence) WHERE ((closed_at IS NULL) AND (ordering_key IS NOT NULL));

CREATE UNIQUE INDEX people_by_subject ON weave.principals USING btree (issuer, subject) WHERE (kind = 'person'::text);

CREATE INDEX portal_links_by_expiry ON weave.portal_links USING btree (tenant_id, expires_at);

CREATE INDEX projects_by_name ON weave.projects USING btree (tenant_id, name, deleted_at);

CREATE UNIQUE INDEX projects_live_name ON weave.projects USING btree (tenant_id, name) WHERE (num_nonnulls(deleted_at) = 0);

CREATE INDEX projects_searched ON weave.projects USING btree (tenant_id, weave.name_key((name)::text) COLLATE "C") WHERE (deleted_at IS NULL);

CREATE INDEX purges_due ON weave.purges USING btree (due_at);

CREATE INDEX queue_leases ON weave.queue USING btree (due) WHERE (leased_at IS NOT NULL);

CREATE INDEX queue_order ON weave.queue USING btree (tenant_id, subscription_id, ordering_key, sequence) WHERE (ordering_key IS NOT NULL);

CREATE INDEX queue_ready ON weave.queue USING btree (tenant_id, environment_id, subscription_id, delivery_id) WHERE (due IS NULL);

CREATE INDEX queue_retrying ON weave.queue USING btree (tenant_id, environment_id, delivery_id) WHERE ((attempts > 0) AND (leased_at IS NULL));

CREATE INDEX queue_timers ON weave.queue USING btree (due) WHERE ((due IS NOT NULL) AND (leased_at IS NULL));

CREATE INDEX revisions_by_url ON weave.revisions USING btree (tenant_id, weave.url_key(url) COLLATE "C") WHERE (url IS NOT NULL);

CREATE INDEX sessions_by_expiry ON weave.sessions USING btree (tenant_id, expires_at);

CREATE INDEX subscriptions_active ON weave.subscriptions USING btree (tenant_id, project_id, environment_id) WHERE active;

CREATE INDEX subscriptions_disabled ON weave.subscriptions USING btree (tenant_id, id) WHERE ((NOT active) AND (num_nulls(deleted_at) = 1));

CREATE INDEX subscriptions_listed ON weave.subscriptions USING btree (tenant_id, id) WHERE (num_nonnulls(deleted_at) = 0);

CREATE UNIQUE INDEX subscriptions_named ON weave.subscriptions USING btree (tenant_id, environment_id, name) WHERE (deleted_at IS NULL);

CREATE INDEX tallies_only_failed ON weave.attempt_tallies USING btree (tenant_id, minute) INCLUDE (environment_id, subscription_id) WHERE only_failed;

CREATE TRIGGER adopt AFTER INSERT ON weave.revisions FOR EACH ROW EXECUTE FUNCTION weave.adopt_revision();

CREATE TRIGGER announce AFTER UPDATE ON weave.flows FOR EACH ROW WHEN (((old.failing_since IS DISTINCT FROM new.failing_since) OR (old.pause_reason IS DISTINCT FROM new.pause_reason))) EXECUTE FUNCTION weave.announce_flow_change();

CREATE TRIGGER furnish AFTER INSERT ON weave.environments FOR EACH ROW EXECUTE FUNCTION weave.furnish_environment();

CREATE TRIGGER furnish AFTER INSERT ON weave.tenants FOR EACH ROW EXECUTE FUNCTION weave.furnish_tenant();

CREATE TRIGGER index_tags AFTER INSERT ON weave.events FOR EACH ROW WHEN ((new.tags IS NOT NULL)) EXECUTE FUNCTION weave.index_tags();

CREATE TRIGGER plan_tidying AFTER UPDATE ON weave.subscriptions FOR EACH ROW WHEN (((old.active AND (NOT new.active)) OR (old.ordered AND (NOT new.ordered)) OR (old.deleted_at IS DISTINCT FROM new.deleted_at))) EXECUTE FUNCTION weave.plan_tidying();

CREATE TRIGGER unindex_tags AFTER DELETE ON weave.events FOR EACH ROW WHEN ((old.tags IS NOT NULL)) EXECUTE FUNCTION weave.index_tags();

ALTER TABLE ONLY weave.activations
    ADD CONSTRAINT activations_tenant_id_project_id_environment_id_fkey FOREIGN KEY (tenant_id, project_id, environment_id) REFERENCES weave.environments(tenant_id, project_id, id);

ALTER TABLE ONLY weave.activations
    ADD CONSTRAINT activations_tenant_id_project_id_version_id_fkey FOREIGN KEY (tenant_id, project_id, version_id) REFERENCES weave.definitions(tenant_id, project_id, id);

ALTER TABLE ONLY weave.connections
    ADD CONSTRAINT connections_principal_id_fkey FOREIGN KEY (principal_id) REFERENCES weave.principals(id);

ALTER TABLE ONLY weave.connections
    ADD CONSTRAINT connections_tenant_id_project_id_environment_id_fkey FOREIGN KEY (tenant_id, project_id, environment_id) REFERENCES weave.environments(tenant_id, project_id, id);

ALTER TABLE ONLY weave.definitions
    ADD CONSTRAINT definitions_tenant_id_project_id_fkey FOREIGN KEY (tenant_id, project_id) REFERENCES weave.projects(tenant_id, id);

ALTER TABLE ONLY weave.environment_cursors
    ADD CONSTRAINT environment_cursors_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES weave.tenants(id);

ALTER TABLE ONLY weave.environments
    ADD CONSTRAINT environments_tenant_id_project_id_fkey FOREIGN KEY (tenant_id, project_id) REFERENCES weave.projects(tenant_id, id);

ALTER TABLE ONLY weave.event_types
    ADD CONSTRAINT event_types_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES weave.tenants(id);

ALTER TABLE ONLY weave.flows
    ADD CONSTRAINT flows_tenant_id_environment_id_subscription_id_fkey FOREIGN KEY (tenant_id, environment_id, subscription_id) REFERENCES weave.subscriptions(tenant_id, environment_id, id);

ALTER TABLE ONLY weave.grants
    ADD CONSTRAINT grants_principal_id_fkey FOREIGN KEY (principal_id) REFERENCES weave.principals(id);

ALTER TABLE ONLY weave.grants
    ADD CONSTRAINT grants_tenant_id_project_id_environment_id_fkey FOREIGN KEY (tenant_id, project_id, environment_id) REFERENCES weave.environments(tenant_id, project_id, id);

ALTER TABLE ONLY weave.grants
    ADD CONSTRAINT grants_tenant_id_project_id_fkey FOREIGN KEY (tenant_id, project_id) REFERENCES weave.projects(tenant_id, id);

ALTER TABLE ONLY weave.portal_links
    ADD CONSTRAINT portal_links_tenant_id_project_id_environment_id_fkey FOREIGN KEY (tenant_id, project_id, environment_id) REFERENCES weave.environments(tenant_id, project_id, id);

ALTER TABLE ONLY weave.portal_settings
    ADD CONSTRAINT portal_settings_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES weave.tenants(id);

ALTER TABLE ONLY weave.principals
    ADD CONSTRAINT principals_tenant_id_project_id_environment_id_fkey FOREIGN KEY (tenant_id, project_id, environment_id) REFERENCES weave.environments(tenant_id, project_id, id);

ALTER TABLE ONLY weave.principals
    ADD CONSTRAINT principals_tenant_id_project_id_fkey FOREIGN KEY (tenant_id, project_id) REFERENCES weave.projects(tenant_id, id);

ALTER TABLE ONLY weave.projects
    ADD CONSTRAINT projects_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES weave.tenants(id);

ALTER TABLE ONLY weave.revisions
    ADD CONSTRAINT revisions_principal_id_fkey FOREIGN KEY (principal_id) REFERENCES weave.principals(id);

ALTER TABLE ONLY weave.revisions
    ADD CONSTRAINT revisions_tenant_id_environment_id_connection_id_fkey FOREIGN KEY (tenant_id, environment_id, connection_id) REFERENCES weave.connections(tenant_id, environment_id, id);

ALTER TABLE ONLY weave.revisions
    ADD CONSTRAINT revisions_tenant_id_environment_id_subscription_id_fkey FOREIGN KEY (tenant_id, environment_id, subscription_id) REFERENCES weave.subscriptions(tenant_id, environment_id, id);

ALTER TABLE ONLY weave.run_transitions
    ADD CONSTRAINT run_transitions_tenant_id_project_id_environment_id_fkey FOREIGN KEY (tenant_id, project_id, environment_id) REFERENCES weave.environments(tenant_id, project_id, id);

ALTER TABLE ONLY weave.sessions
    ADD CONSTRAINT sessions_tenant_id_token_id_fkey FOREIGN KEY (tenant_id, token_id) REFERENCES weave.tokens(tenant_id, id);

ALTER TABLE ONLY weave.source_bindings
    ADD CONSTRAINT source_bindings_tenant_id_revision_id_fkey FOREIGN KEY (tenant_id, revision_id) REFERENCES weave.revisions(tenant_id, id);

ALTER TABLE ONLY weave.stored_secrets
    ADD CONSTRAINT stored_secrets_tenant_id_environment_id_subscription_id_fkey FOREIGN KEY (tenant_id, environment_id, subscription_id) REFERENCES weave.subscriptions(tenant_id, environment_id, id);

ALTER TABLE ONLY weave.subscription_cursors
    ADD CONSTRAINT subscription_cursors_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES weave.tenants(id);

ALTER TABLE ONLY weave.subscription_defaults
    ADD CONSTRAINT subscription_defaults_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES weave.tenants(id);

ALTER TABLE ONLY weave.subscriptions
    ADD CONSTRAINT subscriptions_tenant_id_project_id_environment_id_fkey FOREIGN KEY (tenant_id, project_id, environment_id) REFERENCES weave.environments(tenant_id, project_id, id);

ALTER TABLE ONLY weave.tokens
    ADD CONSTRAINT tokens_tenant_id_principal_id_fkey FOREIGN KEY (tenant_id, principal_id) REFERENCES weave.principals(tenant_id, id);

ALTER TABLE weave.activations ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.attempt_tallies ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.attempts ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.audit_records ENABLE ROW LEVEL SECURITY;

CREATE POLICY backup ON weave.activations FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.attempt_tallies FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.attempts FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.audit_records FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.connections FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.definitions FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.deliveries FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.environment_cursors FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.environments FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.event_tags FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.event_types FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.events FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.flows FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.grants FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.incidents FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.portal_links FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.portal_settings FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.principals FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.projects FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.purges FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.queue FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.revisions FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.run_transitions FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.sessions FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.source_bindings FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.stored_secrets FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.subscription_cursors FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.subscription_defaults FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.subscriptions FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.tenant_tallies FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.tenants FOR SELECT TO pg_read_all_data USING (true);

CREATE POLICY backup ON weave.tokens FOR SELECT TO pg_read_all_data USING (true);

ALTER TABLE weave.connections ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.definitions ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.deliveries ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.environment_cursors ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.environments ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.event_tags ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.event_types ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.events ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.flows ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.grants ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.incidents ENABLE ROW LEVEL SECURITY;

CREATE POLICY owner ON weave.activations TO weave USING (true);

CREATE POLICY owner ON weave.attempt_tallies TO weave USING (true);

CREATE POLICY owner ON weave.attempts TO weave USING (true);

CREATE POLICY owner ON weave.audit_records TO weave USING (true);

CREATE POLICY owner ON weave.connections TO weave USING (true);

CREATE POLICY owner ON weave.definitions TO weave USING (true);

CREATE POLICY owner ON weave.deliveries TO weave USING (true);

CREATE POLICY owner ON weave.environment_cursors TO weave USING (true);

CREATE POLICY owner ON weave.environments TO weave USING (true);

CREATE POLICY owner ON weave.event_tags TO weave USING (true);

CREATE POLICY owner ON weave.event_types TO weave USING (true);

CREATE POLICY owner ON weave.events TO weave USING (true);

CREATE POLICY owner ON weave.flows TO weave USING (true);

CREATE POLICY owner ON weave.grants TO weave USING (true);

CREATE POLICY owner ON weave.incidents TO weave USING (true);

CREATE POLICY owner ON weave.portal_links TO weave USING (true);

CREATE POLICY owner ON weave.portal_settings TO weave USING (true);

CREATE POLICY owner ON weave.principals TO weave USING (true);

CREATE POLICY owner ON weave.projects TO weave USING (true);

CREATE POLICY owner ON weave.purges TO weave USING (true);

CREATE POLICY owner ON weave.queue TO weave USING (true);

CREATE POLICY owner ON weave.revisions TO weave USING (true);

CREATE POLICY owner ON weave.run_transitions TO weave USING (true);

CREATE POLICY owner ON weave.sessions TO weave USING (true);

CREATE POLICY owner ON weave.source_bindings TO weave USING (true);

CREATE POLICY owner ON weave.stored_secrets TO weave USING (true);

CREATE POLICY owner ON weave.subscription_cursors TO weave USING (true);

CREATE POLICY owner ON weave.subscription_defaults TO weave USING (true);

CREATE POLICY owner ON weave.subscriptions TO weave USING (true);

CREATE POLICY owner ON weave.tenant_tallies TO weave USING (true);

CREATE POLICY owner ON weave.tenants TO weave USING (true);

CREATE POLICY owner ON weave.tokens TO weave USING (true);

CREATE POLICY platform ON weave.principals FOR SELECT TO weave_api_weave USING ((tenant_id = '00000000-0000-0000-0000-000000000000'::uuid));

ALTER TABLE weave.portal_links ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.portal_settings ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.principals ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.projects ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.purges ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.queue ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.revisions ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.run_transitions ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.sessions ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.source_bindings ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.stored_secrets ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.subscription_cursors ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.subscription_defaults ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.subscriptions ENABLE ROW LEVEL SECURITY;

CREATE POLICY tenant ON weave.activations TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.attempt_tallies TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.attempts TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.audit_records TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.connections TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.definitions TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.deliveries TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.environment_cursors TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.environments TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.event_tags TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.event_types TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.events TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.flows TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.grants TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.incidents TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.portal_links TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.portal_settings TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.principals TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.projects TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.purges TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.queue TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.revisions TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.run_transitions TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.sessions TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.source_bindings TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.stored_secrets TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.subscription_cursors TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.subscription_defaults TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.subscriptions TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.tenant_tallies TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

CREATE POLICY tenant ON weave.tenants TO weave_api_weave USING (((id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")) OR (( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif") = '00000000-0000-0000-0000-000000000000'::uuid)));

CREATE POLICY tenant ON weave.tokens TO weave_api_weave USING ((tenant_id = ( SELECT (NULLIF(current_setting('weave.tenant_id'::text, true), ''::text))::uuid AS "nullif")));

ALTER TABLE weave.tenant_tallies ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.tenants ENABLE ROW LEVEL SECURITY;

ALTER TABLE weave.tokens ENABLE ROW LEVEL SECURITY;

GRANT USAGE ON SCHEMA weave TO weave_api_weave;
GRANT USAGE ON SCHEMA weave TO weave_dispatcher_weave;
GRANT USAGE ON SCHEMA weave TO weave_emitter_weave;
GRANT USAGE ON SCHEMA weave TO weave_emitter;

REVOKE ALL ON FUNCTION weave.add_deliveries(p_tenant uuid, p_environment uuid, p_subscription uuid, p_events uuid[], p_waiting uuid[]) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.add_deliveries(p_tenant uuid, p_environment uuid, p_subscription uuid, p_events uuid[], p_waiting uuid[]) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.add_tallies(p_tenants uuid[], p_environments uuid[], p_subscriptions uuid[], p_acknowledged integer[], p_failed integer[], p_durations_ms bigint[]) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.add_tallies(p_tenants uuid[], p_environments uuid[], p_subscriptions uuid[], p_acknowledged integer[], p_failed integer[], p_durations_ms bigint[]) TO weave_dispatcher_weave;

REVOKE ALL ON FUNCTION weave.admit(p_tenant uuid, p_environment uuid, p_subscription uuid, p_wanted integer, p_idle tstzmultirange) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.adopt_revision() FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.advance_key(p_tenant uuid, p_subscription uuid, p_key text, p_held_up boolean) FROM PUBLIC;

GRANT SELECT ON TABLE weave.flows TO weave_api_weave;

GRANT UPDATE(pauses) ON TABLE weave.flows TO weave_api_weave;

GRANT UPDATE(pause_reason) ON TABLE weave.flows TO weave_api_weave;

GRANT UPDATE(probe_at) ON TABLE weave.flows TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.after_acknowledgment(f weave.flows) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.after_failure(f weave.flows, p_delivery uuid, p_status integer, p_may_hold boolean) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.announce(p_tenant uuid, p_environment uuid, p_subscription uuid, p_type text, p_cause text, p_delivery uuid) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.announce_flow_change() FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.time_ordered_id(p_at timestamp with time zone) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.time_ordered_id(p_at timestamp with time zone) TO weave_api_weave;

GRANT SELECT,INSERT ON TABLE weave.environments TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.append_event(p_scope weave.environments, p_type text, p_data text, p_idempotency_key text, p_ordering_key text, p_tags jsonb, p_traceparent text, OUT id uuid, OUT hint text[]) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.append_events(p_tenant uuid, p_projects uuid[], p_environments uuid[], p_types text[], p_data text[], p_idempotency_keys text[], p_ordering_keys text[], p_ids uuid[], p_resources uuid[], p_only_subscription uuid, p_tags jsonb[], p_traceparents text[]) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.append_events(p_tenant uuid, p_projects uuid[], p_environments uuid[], p_types text[], p_data text[], p_idempotency_keys text[], p_ordering_keys text[], p_ids uuid[], p_resources uuid[], p_only_subscription uuid, p_tags jsonb[], p_traceparents text[]) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.applied_migrations(p_release text) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.applied_migrations(p_release text) TO weave_dispatcher_weave;
GRANT ALL ON FUNCTION weave.applied_migrations(p_release text) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.apply_signals(p_signals json) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.as_id(p_reference text) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.as_id(p_reference text) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.attend(p_starting boolean) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.authenticate(p_sha256 text[], p_tenants text[], p_projects text[], p_environments text[]) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.authenticate(p_sha256 text[], p_tenants text[], p_projects text[], p_environments text[]) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.authenticate_portal_link(p_sha256 bytea, p_tenant text, p_project text, p_environment text) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.authenticate_portal_link(p_sha256 bytea, p_tenant text, p_project text, p_environment text) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.backlog_batch(p_tenant uuid, p_environment uuid, p_subscription uuid, p_after uuid, OUT deliveries uuid[], OUT last uuid) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.beat(p_dispatcher uuid, p_alive_for_ms integer, p_starting boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.beat(p_dispatcher uuid, p_alive_for_ms integer, p_starting boolean) TO weave_dispatcher_weave;

GRANT SELECT,INSERT ON TABLE weave.revisions TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.binding_state(r weave.revisions) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.binding_state(r weave.revisions) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.blames_event(f weave.flows, p_delivery uuid, p_status integer) FROM PUBLIC;

GRANT SELECT,INSERT ON TABLE weave.subscriptions TO weave_api_weave;

GRANT UPDATE(active) ON TABLE weave.subscriptions TO weave_api_weave;

GRANT UPDATE(enabled_at) ON TABLE weave.subscriptions TO weave_api_weave;

GRANT UPDATE(deleted_at) ON TABLE weave.subscriptions TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.block_followers(p_flow weave.flows, s weave.subscriptions, p_locations tid[]) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.breaker_holds(f weave.flows) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.cause_to_disable(f weave.flows) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.check_and_emit(scope text, type text, data json, idempotency_key text, ordering_key text, create_scope boolean, tags text[], traceparent text) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.claim(p_tenants uuid[], p_environments uuid[], p_subscriptions uuid[], p_wanted integer[], p_after uuid[], p_byte_ceilings integer[], p_lease_ms integer, p_http_ms integer) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.claim(p_tenants uuid[], p_environments uuid[], p_subscriptions uuid[], p_wanted integer[], p_after uuid[], p_byte_ceilings integer[], p_lease_ms integer, p_http_ms integer) TO weave_dispatcher_weave;

REVOKE ALL ON FUNCTION weave.close_backlog(p_tenant uuid, p_environment uuid, p_subscription uuid, p_after uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.close_backlog(p_tenant uuid, p_environment uuid, p_subscription uuid, p_after uuid) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.close_deliveries(p_tenant uuid, p_deliveries uuid[]) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.close_deliveries(p_tenant uuid, p_deliveries uuid[]) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.close_queued(p_tenant uuid, p_deliveries uuid[]) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.commit_events(p_tenant uuid, p_projects uuid[], p_environments uuid[], p_types text[], p_data text[], p_idempotency_keys text[], p_ordering_keys text[], p_tags jsonb[], p_traceparents text[], OUT events json, OUT unsent_hints text[]) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.commit_events(p_tenant uuid, p_projects uuid[], p_environments uuid[], p_types text[], p_data text[], p_idempotency_keys text[], p_ordering_keys text[], p_tags jsonb[], p_traceparents text[], OUT events json, OUT unsent_hints text[]) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.condensed(p_periods tstzmultirange) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.count_cheaply(p_table regclass, p_condition text) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.counted_seconds(p_from timestamp with time zone, p_until timestamp with time zone, p_idle tstzmultirange) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.delete_scope(p_tenant uuid, p_project uuid, p_environment uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.delete_scope(p_tenant uuid, p_project uuid, p_environment uuid) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.delivered_at(p_tenant uuid, p_environment uuid, p_delivery uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.delivered_at(p_tenant uuid, p_environment uuid, p_delivery uuid) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.disable_abandoned() FROM PUBLIC;
GRANT ALL ON FUNCTION weave.disable_abandoned() TO weave_dispatcher_weave;

REVOKE ALL ON FUNCTION weave.due_work(OUT waiting integer, OUT sending integer) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.due_work(OUT waiting integer, OUT sending integer) TO weave_dispatcher_weave;

REVOKE ALL ON FUNCTION weave.emit(scope text, type text, data json, idempotency_key text, ordering_key text, create_scope boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.emit(scope text, type text, data json, idempotency_key text, ordering_key text, create_scope boolean) TO weave_emitter_weave;
GRANT ALL ON FUNCTION weave.emit(scope text, type text, data json, idempotency_key text, ordering_key text, create_scope boolean) TO weave_emitter;

REVOKE ALL ON FUNCTION weave.emit(scope text, type weave.event_type, data jsonb, idempotency_key text, ordering_key text, create_scope boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.emit(scope text, type weave.event_type, data jsonb, idempotency_key text, ordering_key text, create_scope boolean) TO weave_emitter_weave;
GRANT ALL ON FUNCTION weave.emit(scope text, type weave.event_type, data jsonb, idempotency_key text, ordering_key text, create_scope boolean) TO weave_emitter;

REVOKE ALL ON FUNCTION weave.emit(scope weave.scope_reference, type text, data json, idempotency_key text, ordering_key text, create_scope boolean, tags text[], traceparent text) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.emit(scope weave.scope_reference, type text, data json, idempotency_key text, ordering_key text, create_scope boolean, tags text[], traceparent text) TO weave_emitter_weave;
GRANT ALL ON FUNCTION weave.emit(scope weave.scope_reference, type text, data json, idempotency_key text, ordering_key text, create_scope boolean, tags text[], traceparent text) TO weave_emitter;

REVOKE ALL ON FUNCTION weave.emit(scope weave.scope_reference, type weave.event_type, data jsonb, idempotency_key text, ordering_key text, create_scope boolean, tags text[], traceparent text) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.emit(scope weave.scope_reference, type weave.event_type, data jsonb, idempotency_key text, ordering_key text, create_scope boolean, tags text[], traceparent text) TO weave_emitter_weave;
GRANT ALL ON FUNCTION weave.emit(scope weave.scope_reference, type weave.event_type, data jsonb, idempotency_key text, ordering_key text, create_scope boolean, tags text[], traceparent text) TO weave_emitter;

REVOKE ALL ON PROCEDURE weave.emit_in_transaction(IN scope text, IN type text, IN data text, IN idempotency_key text, IN ordering_key text, IN create_scope boolean, IN tags text, IN traceparent text, INOUT xid text, OUT id text) FROM PUBLIC;
GRANT ALL ON PROCEDURE weave.emit_in_transaction(IN scope text, IN type text, IN data text, IN idempotency_key text, IN ordering_key text, IN create_scope boolean, IN tags text, IN traceparent text, INOUT xid text, OUT id text) TO weave_emitter_weave;
GRANT ALL ON PROCEDURE weave.emit_in_transaction(IN scope text, IN type text, IN data text, IN idempotency_key text, IN ordering_key text, IN create_scope boolean, IN tags text, IN traceparent text, INOUT xid text, OUT id text) TO weave_emitter;

REVOKE ALL ON FUNCTION weave.emitted() FROM PUBLIC;
GRANT ALL ON FUNCTION weave.emitted() TO weave_emitter_weave;
GRANT ALL ON FUNCTION weave.emitted() TO weave_emitter;

REVOKE ALL ON FUNCTION weave.environment_named(p_tenant uuid, p_project uuid, p_name text) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.environment_named(p_tenant uuid, p_project uuid, p_name text) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.erase_event(p_tenant uuid, p_environment uuid, p_event uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.erase_event(p_tenant uuid, p_environment uuid, p_event uuid) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.erase_events(p_tenant uuid, p_events uuid[]) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.erase_events(p_tenant uuid, p_events uuid[]) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.events_between(p_tenant uuid, p_after uuid, p_before uuid, p_limit integer) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.expire_events(p_days double precision, p_limit integer) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.expire_events(p_days double precision, p_limit integer) TO weave_dispatcher_weave;

REVOKE ALL ON FUNCTION weave.expired_leases(p_limit integer) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.expired_leases(p_limit integer) TO weave_dispatcher_weave;

REVOKE ALL ON FUNCTION weave.fan_out_lock(p_project uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.fan_out_lock(p_project uuid) TO weave_api_weave;

GRANT SELECT ON TABLE weave.queue TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.file_as_closed(p_rows weave.queue[]) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.filterable(p_data text, p_tags jsonb) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.find_scope(p_scope text, p_create boolean) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.finished_events(p_tenant uuid, p_events uuid[]) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.first_new_id() FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.furnish_environment() FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.furnish_tenant() FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.give_up(p_location tid) FROM PUBLIC;

GRANT SELECT,INSERT ON TABLE weave.principals TO weave_api_weave;

GRANT UPDATE(name) ON TABLE weave.principals TO weave_api_weave;

GRANT UPDATE(deactivated_at) ON TABLE weave.principals TO weave_api_weave;

GRANT UPDATE(groups) ON TABLE weave.principals TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.groups_of(p_person uuid) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.handles_in_use() FROM PUBLIC;
GRANT ALL ON FUNCTION weave.handles_in_use() TO weave_dispatcher_weave;

REVOKE ALL ON FUNCTION weave.has_changed_under(q weave.queue) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.has_failed_enough(p_in_a_row integer) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.has_just_recovered(p_recovered_at timestamp with time zone) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.has_stragglers(f weave.flows) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.hasten_backlog(p_tenant uuid, p_environment uuid, p_subscription uuid, p_after uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.hasten_backlog(p_tenant uuid, p_environment uuid, p_subscription uuid, p_after uuid) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.hasten_deliveries(p_tenant uuid, p_deliveries uuid[]) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.hasten_deliveries(p_tenant uuid, p_deliveries uuid[]) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.id_time(p_id uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.id_time(p_id uuid) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.idle_time() FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.index_tags() FROM PUBLIC;

GRANT SELECT ON TABLE weave.deliveries TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.is_abandoned(d weave.deliveries, p_is_queued boolean) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.is_before(p_release text, p_other text) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.is_by_url(p_tenant uuid, p_revision uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.is_by_url(p_tenant uuid, p_revision uuid) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.is_controlled(f weave.flows) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.is_rejecting(f weave.flows) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.is_secret_path(p_environment uuid, p_subscription uuid, p_path text) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.is_secret_path(p_environment uuid, p_subscription uuid, p_path text) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.is_shut(s weave.subscriptions, p_matched uuid) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.keeps_order(s weave.subscriptions, p_matched uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.keeps_order(s weave.subscriptions, p_matched uuid) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.landing_scope(p_person uuid, p_wanted text[]) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.landing_scope(p_person uuid, p_wanted text[]) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.last_failure(f weave.flows, p_deliveries uuid[]) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.last_failure(f weave.flows, p_deliveries uuid[]) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.lock_flows_of(p_tenant uuid, p_deliveries uuid[]) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.lock_flows_of(p_tenant uuid, p_deliveries uuid[]) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.lock_flows_of_events(p_tenant uuid, p_events uuid[]) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.lock_projects(p_tenant uuid, p_projects uuid[]) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.lock_projects(p_tenant uuid, p_projects uuid[]) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.lock_queued(p_tenant uuid, p_deliveries uuid[]) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.lookahead(f weave.flows) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.make_way(p_replayed weave.queue[]) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.mask_path(p_url text) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.master_keys_in_use() FROM PUBLIC;
GRANT ALL ON FUNCTION weave.master_keys_in_use() TO weave_dispatcher_weave;

REVOKE ALL ON FUNCTION weave.match_event(p_scope weave.environments, p_type text, p_data text, p_tags jsonb, OUT matches weave.subscriptions[], OUT unmatched text) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.matches(p_event_types text[], p_wildcard_patterns text[], p_type text, p_built_in boolean) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.matching_events(p_tenant uuid, p_environment uuid, p_subscription uuid, p_event uuid, p_after uuid, p_before uuid, p_limit integer, OUT events uuid[], OUT last uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.matching_events(p_tenant uuid, p_environment uuid, p_subscription uuid, p_event uuid, p_after uuid, p_before uuid, p_limit integer, OUT events uuid[], OUT last uuid) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.most_promising(p_flow weave.flows, p_after uuid, p_limit integer, OUT locations tid[], OUT first_type text) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.name_key(p_name text) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.name_key(p_name text) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.nests_deeper_than(p_json text, p_levels integer) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.new_scope_name(p_name text) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.newest_untried(p_flow weave.flows, p_after uuid, p_limit integer) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.next_turns(p_limit integer) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.next_turns(p_limit integer) TO weave_dispatcher_weave;

REVOKE ALL ON FUNCTION weave.oldest_due() FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.oldest_ready(p_flow weave.flows, p_after uuid, p_limit integer) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.owner_of(r weave.revisions, p_connection_name text) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.owner_of(r weave.revisions, p_connection_name text) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.park(p_rows weave.queue[], p_code text) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.park_backlog(p_tenant uuid, p_environment uuid, p_subscription uuid, p_after uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.park_backlog(p_tenant uuid, p_environment uuid, p_subscription uuid, p_after uuid) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.pass_breakers(p_tenant uuid, p_deliveries uuid[]) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.place_in_time(p_at timestamp with time zone, p_id uuid) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.plan_tidying() FROM PUBLIC;

GRANT SELECT,INSERT,DELETE ON TABLE weave.portal_links TO weave_api_weave;

GRANT UPDATE(revoked_at) ON TABLE weave.portal_links TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.portal_link_maker(p_link weave.portal_links, p_tenant text, p_project text, p_environment text) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.portal_link_makers(p_tenant uuid, p_environment uuid, p_links uuid[]) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.portal_link_makers(p_tenant uuid, p_environment uuid, p_links uuid[]) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.probe_gap(p_since timestamp with time zone) FROM PUBLIC;

GRANT SELECT,INSERT ON TABLE weave.projects TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.project_named(p_tenant uuid, p_name text) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.project_named(p_tenant uuid, p_name text) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.prune_tallies(p_days integer) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.prune_tallies(p_days integer) TO weave_dispatcher_weave;

GRANT SELECT,INSERT,UPDATE ON TABLE weave.portal_settings TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.public_portal_settings(p_tenant text) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.public_portal_settings(p_tenant text) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.purge_deleted(p_limit integer) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.purge_deleted(p_limit integer) TO weave_dispatcher_weave;

REVOKE ALL ON FUNCTION weave.queue_resends(p_tenant uuid, p_deliveries uuid[], p_in_order boolean) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.rate_allowance(f weave.flows, p_now timestamp with time zone) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.rate_spent_until(f weave.flows, p_now timestamp with time zone) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.rate_wait_ms(f weave.flows, p_now timestamp with time zone) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.recheck(p_tenants uuid[], p_environments uuid[], p_deliveries uuid[], p_tokens uuid[], p_revisions uuid[]) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.recheck(p_tenants uuid[], p_environments uuid[], p_deliveries uuid[], p_tokens uuid[], p_revisions uuid[]) TO weave_dispatcher_weave;

REVOKE ALL ON FUNCTION weave.remove_events(p_tenant uuid, p_events uuid[]) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.replayed_sequence(p_event uuid) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.resend_deliveries(p_tenant uuid, p_deliveries uuid[]) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.resend_deliveries(p_tenant uuid, p_deliveries uuid[]) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.resend_in_order(p_tenant uuid, p_deliveries uuid[]) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.resend_in_order(p_tenant uuid, p_deliveries uuid[]) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.resolve_scope(p_tenant uuid, p_project text, p_environment text) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.resolve_scope(p_tenant uuid, p_project text, p_environment text) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.retry_incidents(p_tenant uuid, p_deliveries uuid[]) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.retry_incidents(p_tenant uuid, p_deliveries uuid[]) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.revision_to_use(p_tenant uuid, p_matched uuid, p_current uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.revision_to_use(p_tenant uuid, p_matched uuid, p_current uuid) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.scope_path(p_tenant uuid, p_project uuid, p_environment uuid) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.search_customers(p_tenant uuid, p_project uuid, p_environment uuid, p_text text, p_limit integer) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.search_customers(p_tenant uuid, p_project uuid, p_environment uuid, p_text text, p_limit integer) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.search_projects(p_tenant uuid, p_among uuid[], p_text text, p_after uuid, p_limit integer) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.search_projects(p_tenant uuid, p_among uuid[], p_text text, p_after uuid, p_limit integer) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.search_urls(p_tenant uuid, p_project uuid, p_environment uuid, p_resources text[], p_text text, p_limit integer) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.search_urls(p_tenant uuid, p_project uuid, p_environment uuid, p_resources text[], p_text text, p_limit integer) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.seconds_to_give_up(q weave.queue, r weave.revisions, p_unordered_at timestamp with time zone, p_idle tstzmultirange) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.session_access(p_token uuid, p_tenant uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.session_access(p_token uuid, p_tenant uuid) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.settle(p_tenants uuid[], p_environments uuid[], p_deliveries uuid[], p_tokens uuid[], p_actions text[], p_outcomes text[], p_http_statuses integer[], p_durations_ms integer[], p_provider_versions text[], p_reasons text[], p_delays_ms double precision[], p_codes text[], p_signals json, p_expired boolean, p_response_key_ids text[], p_response_ciphertexts text[]) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.settle(p_tenants uuid[], p_environments uuid[], p_deliveries uuid[], p_tokens uuid[], p_actions text[], p_outcomes text[], p_http_statuses integer[], p_durations_ms integer[], p_provider_versions text[], p_reasons text[], p_delays_ms double precision[], p_codes text[], p_signals json, p_expired boolean, p_response_key_ids text[], p_response_ciphertexts text[]) TO weave_dispatcher_weave;

REVOKE ALL ON FUNCTION weave.settle_closed(p_tenant uuid, p_environment uuid, p_delivery uuid, p_token uuid, p_outcome text, p_http_status integer, p_duration_ms integer, p_provider_version text, p_reason text, p_expired boolean, p_response_key_id text, p_response_ciphertext text) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.shut_environments(p_tenant uuid, p_project uuid, p_environment uuid) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.source_fingerprint(s weave.revisions) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.source_fingerprint(s weave.revisions) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.suggests_down(p_status integer) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.tag_set(p_tags jsonb) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.tag_value(p_tag text) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.tag_value(p_tag text) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.take_probe(f weave.flows, s weave.subscriptions) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.tenants_granting(p_principal uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.tenants_granting(p_principal uuid) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.tidy_backlog() FROM PUBLIC;
GRANT ALL ON FUNCTION weave.tidy_backlog() TO weave_dispatcher_weave;

REVOKE ALL ON FUNCTION weave.trim_json(p_json text) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.try_filter(p_tenant uuid, p_environment uuid, p_event_types text[], p_filter jsonpath, p_only_revisions uuid[], p_limit integer) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.try_filter(p_tenant uuid, p_environment uuid, p_event_types text[], p_filter jsonpath, p_only_revisions uuid[], p_limit integer) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.try_to_wake(p_hints text[]) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.try_to_wake(p_hints text[]) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.unblock_key(p_tenant uuid, p_subscription uuid, p_key text) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.url_key(p_url text) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.url_key(p_url text) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.valid_traceparent(p_given text) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.vital_signs() FROM PUBLIC;
GRANT ALL ON FUNCTION weave.vital_signs() TO weave_dispatcher_weave;
GRANT ALL ON FUNCTION weave.vital_signs() TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.wake_timers(p_limit integer) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.wake_timers(p_limit integer) TO weave_dispatcher_weave;

REVOKE ALL ON FUNCTION weave.why_unmatched(p_tenant uuid, p_environment uuid, p_type text) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.wildcard_patterns(p_event_types text[]) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.with_pause(p_pauses tstzmultirange, p_paused boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION weave.with_pause(p_pauses tstzmultirange, p_paused boolean) TO weave_api_weave;

REVOKE ALL ON FUNCTION weave.without_odd_escapes(p_json text) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.without_resends(p_rows weave.queue[]) FROM PUBLIC;

REVOKE ALL ON FUNCTION weave.without_vast_numbers(p_json text) FROM PUBLIC;

GRANT SELECT,INSERT ON TABLE weave.activations TO weave_api_weave;

GRANT UPDATE(retired_at) ON TABLE weave.activations TO weave_api_weave;

GRANT SELECT ON TABLE weave.attempt_tallies TO weave_api_weave;

GRANT SELECT ON TABLE weave.attempts TO weave_api_weave;

GRANT SELECT,INSERT ON TABLE weave.audit_records TO weave_api_weave;

GRANT SELECT,INSERT ON TABLE weave.connections TO weave_api_weave;

GRANT SELECT,INSERT ON TABLE weave.definitions TO weave_api_weave;

GRANT SELECT ON TABLE weave.incidents TO weave_api_weave;

GRANT SELECT ON TABLE weave.delivery_states TO weave_api_weave;

GRANT SELECT ON TABLE weave.dispatch_control TO weave_api_weave;

GRANT UPDATE(pauses) ON TABLE weave.dispatch_control TO weave_api_weave;

GRANT SELECT ON TABLE weave.event_tags TO weave_api_weave;

GRANT SELECT,INSERT,UPDATE ON TABLE weave.event_types TO weave_api_weave;

GRANT SELECT ON TABLE weave.events TO weave_api_weave;

GRANT SELECT,INSERT ON TABLE weave.grants TO weave_api_weave;

GRANT UPDATE(revoked_at) ON TABLE weave.grants TO weave_api_weave;

GRANT SELECT ON TABLE weave.revision_authority TO weave_api_weave;

GRANT SELECT,INSERT ON TABLE weave.run_transitions TO weave_api_weave;

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE weave.stored_secrets TO weave_api_weave;

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE weave.sessions TO weave_api_weave;

GRANT SELECT ON TABLE weave.source_bindings TO weave_api_weave;

GRANT UPDATE(generation) ON TABLE weave.source_bindings TO weave_api_weave;

GRANT UPDATE(revoked_at) ON TABLE weave.source_bindings TO weave_api_weave;

GRANT SELECT,INSERT ON TABLE weave.subscription_defaults TO weave_api_weave;

GRANT UPDATE(settings) ON TABLE weave.subscription_defaults TO weave_api_weave;

GRANT UPDATE(updated_at) ON TABLE weave.subscription_defaults TO weave_api_weave;

GRANT SELECT ON TABLE weave.tenant_tallies TO weave_api_weave;

GRANT SELECT,INSERT ON TABLE weave.tenants TO weave_api_weave;

GRANT UPDATE(operations_environment_id) ON TABLE weave.tenants TO weave_api_weave;

GRANT SELECT,INSERT ON TABLE weave.tokens TO weave_api_weave;

GRANT UPDATE(revoked_at) ON TABLE weave.tokens TO weave_api_weave;

