-- After some changes a subscription's whole backlog needs a visit: to park it once it is disabled or deleted, or to
-- unblock it once ordering is off. The change records that in its own transaction, and dispatchers do the rest.

-- Whether a delivery that this revision matched can no longer be sent.
create or replace function weave.is_shut(s weave.subscriptions, p_matched uuid) returns boolean
language sql stable as $$
  select not s.active and (s.deleted_at is not null or weave.is_by_url(s.tenant_id, p_matched))
$$;

create or replace function weave.plan_tidying() returns trigger
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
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

create trigger plan_tidying after update on weave.subscriptions
  for each row
  when ((old.active and not new.active) or (old.ordered and not new.ordered) or old.deleted_at is distinct from new.deleted_at)
  execute function weave.plan_tidying();

-- Whether deliveries have become ready since the subscription was shut, as after a late commit, with no pass to come.
create or replace function weave.has_stragglers(f weave.flows) returns boolean
language plpgsql stable as $$
declare
  s weave.subscriptions;
begin
  select * into s from weave.subscriptions where (tenant_id, environment_id, id) = (f.tenant_id, f.environment_id, f.subscription_id);
  if s.active or f.tidy_at is not null or (select deleted_at is not null from weave.environments where id = s.environment_id) then
    return false;
  end if;
  return exists (select from weave.oldest_ready(f, null, 64) q where weave.is_shut(s, (q.delivery).revision_id));
end $$;

-- One batch of one subscription's pass. Returns whether there was one.
create or replace function weave.tidy_backlog() returns boolean
language plpgsql security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off
as $$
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
