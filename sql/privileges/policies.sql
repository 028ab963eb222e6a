-- Row-level security, applied whole: a policy of Weave's roles that is not listed here is dropped. Changing a
-- policy locks its table, so each carries its definition as a comment, and one that matches is left alone.
do $$
declare
  v_api constant text := quote_ident(('weave_api_' || current_database())::name);
  v_dispatcher constant text := quote_ident(('weave_dispatcher_' || current_database())::name);
  v_tenant constant text := $t$(select nullif(current_setting('weave.tenant_id', true), '')::uuid)$t$;
  v_platform constant text := $t$'00000000-0000-0000-0000-000000000000'$t$;
  v_policy record;
begin
  for v_policy in
    with secured as (
      select c.oid, c.relname, c.relowner::regrole::text as owner, c.relrowsecurity and c.relforcerowsecurity as forced
      from pg_class c
      where c.relnamespace = 'weave'::regnamespace
        and c.relkind in ('r', 'p')
        and (c.relname = 'tenants' or exists (select from pg_attribute where attrelid = c.oid and attname = 'tenant_id'))
    ), wanted as (
      select t.oid, t.forced, p.name, p.role, format('for %s using (%s)', p.command, p.rows) as definition
      from secured t
      cross join lateral (values
        -- Forced security binds the owner too, so this is what lets its functions see rows.
        ('owner', t.owner, 'all', 'true'),
        -- Without this, such a login's pg_dump --enable-row-security would succeed with no rows.
        ('backup', 'pg_read_all_data', 'select', 'true'),
        ('tenant', v_api, 'all', case t.relname
          when 'tenants' then format('id = %1$s or %1$s = %2$s', v_tenant, v_platform)
          else format('tenant_id = %s', v_tenant)
        end),
        -- Platform principals hold grants and own subscriptions in tenants.
        ('platform', v_api, 'select', case t.relname when 'principals' then format('tenant_id = %s', v_platform) end)
      ) as p (name, role, command, rows)
      where p.rows is not null
    ), present as (
      select
        p.polrelid as oid, p.polname::text as name, p.polroles, obj_description(p.oid, 'pg_policy') as definition,
        p.polroles <@ array[0, c.relowner, v_api::regrole, v_dispatcher::regrole, 'weave_emitter'::regrole]::oid[] as is_ours
      from pg_policy p
      join pg_class c on c.oid = p.polrelid
      where c.relnamespace = 'weave'::regnamespace
    )
    select oid::regclass as table_name, name, w.role, w.definition
    from wanted w
    full join present p using (oid, name)
    where case
      when w.role is null then p.is_ours or p.definition like 'for % using (%)'
      else not w.forced or (p.polroles, p.definition) is distinct from (array[w.role::regrole::oid], w.definition)
    end
  loop
    execute format('drop policy if exists %I on %s', v_policy.name, v_policy.table_name);
    continue when v_policy.role is null;
    execute format('alter table %s enable row level security, force row level security', v_policy.table_name);
    execute format(
      'create policy %I on %s %s', v_policy.name, v_policy.table_name,
      regexp_replace(v_policy.definition, ' using ', format(' to %s using ', replace(v_policy.role, '\', '\\')))
    );
    execute format('comment on policy %I on %s is %L', v_policy.name, v_policy.table_name, v_policy.definition);
  end loop;
end $$;
