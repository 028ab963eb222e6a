-- A subscription is the lasting thing that has a name, and a revision is one version of its settings.

-- Many functions change shape with the names. Those that stay are in use by a table, or by an emit that is
-- waiting for this transaction.
do $$
declare
  v_function regprocedure;
begin
  for v_function in
    select oid from pg_proc
    where pronamespace = 'weave'::regnamespace
      and proname not in (
        'time_ordered_id', 'id_time', 'as_id', 'place_in_time',
        'emit', 'nests_deeper_than', 'find_scope', 'new_scope_name'
      )
  loop
    execute format('drop function %s', v_function);
  end loop;
end $$;

alter table weave.subscriptions rename to revisions;
alter table weave.destinations rename to subscriptions;
alter table weave.destination_cursors rename to subscription_cursors;
alter table weave.subscription_cursors rename column last_destination_id to last_subscription_id;

do $$
declare
  v_statement text;
begin
  for v_statement in
    select statement
    from (
      select 1, format('alter table %s rename column subscription_id to revision_id', a.attrelid::regclass)
      from pg_attribute a join pg_class c on c.oid = a.attrelid
      where c.relnamespace = 'weave'::regnamespace and c.relkind = 'r' and a.attname = 'subscription_id'
      union all
      select 2, format('alter table %s rename column destination_id to subscription_id', a.attrelid::regclass)
      from pg_attribute a join pg_class c on c.oid = a.attrelid
      where c.relnamespace = 'weave'::regnamespace and c.relkind = 'r' and a.attname = 'destination_id'
      union all
      select
        case when conname ~ 'subscription' then 3 else 4 end,
        format('alter table %s rename constraint %I to %I', conrelid::regclass, conname, new_name)
      from pg_constraint
      cross join regexp_replace(replace(conname, 'subscription', 'revision'), '(?<!allowed_)destination', 'subscription', 'g')
        as new_name
      where connamespace = 'weave'::regnamespace and new_name <> conname
    ) as renamings (turn, statement)
    order by turn
  loop
    execute v_statement;
  end loop;
end $$;

alter index weave.destinations_active rename to subscriptions_active;
alter index weave.deliveries_by_subscription rename to deliveries_by_revision;

-- A revision by URL has no connection and no binding. Its deliveries use the subscription's current revision.
alter table weave.revisions
  add column kind text not null default 'reviewed',
  alter column connection_id drop not null,
  alter column binding_id drop not null,
  alter column binding_id drop default;

-- Both are null when the attempt uses the revision that the event matched.
alter table weave.queue add column leased_revision_id uuid;
alter table weave.attempts add column revision_id uuid;

-- The later delivery of the same event that took this one's place.
alter table weave.incidents add column replaced_by uuid;
