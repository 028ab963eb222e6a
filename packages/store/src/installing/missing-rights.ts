/**
 * An SQL expression for the statements that an administrator must run before the login can install Weave, as
 * an array that is empty if there are none. It needs no privilege and no schema.
 */
export function missingRightsSql(login: "session_user" | "current_user"): string {
  return `array(
    with roles (position, name, must_hold) as (
      values
        (1, ('weave_api_' || current_database())::name, true),
        (2, ('weave_dispatcher_' || current_database())::name, true),
        (3, ('weave_emitter_' || current_database())::name, false),
        (4, 'weave_emitter'::name, false)
    ),
    needed as (
      select roles.*, found.oid
      from roles
      left join pg_catalog.pg_roles found on found.rolname = roles.name
      where not (select rolsuper or rolcreaterole from pg_catalog.pg_roles where rolname = ${login})
    )
    select statement
    from (
      select 0, 0, format('grant create on database %I to %I;', current_database(), ${login})
      where to_regnamespace('weave') is null and not has_database_privilege(current_database(), 'create')
      union all
      select 1, position, format('create role %I;', name) from needed where oid is null
      union all
      select 2, position, format('grant %I to %I;', name, ${login})
      from needed
      where must_hold and pg_has_role(${login}, oid, 'usage') is not true
    ) as statements (stage, position, statement)
    order by stage, position
  )`;
}
