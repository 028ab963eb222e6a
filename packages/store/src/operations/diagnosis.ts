import type { Database, DatabaseRole } from "../database.ts";
import type { EnvironmentScope } from "../scoping.ts";
import { only } from "../statements.ts";

export interface ServerFacts {
  version: string;
  login: string;
  readOnly: boolean;
  /** Those of the settings that Weave relies on which are off. */
  switchedOff: string[];
  roles: Record<Exclude<DatabaseRole, "owner">, { name: string; exists: boolean; held: boolean }>;
}

export interface HandleInUse extends EnvironmentScope {
  /** `tenant/project/environment` */
  name: string;
  handle: string;
}

/** Needs no privilege and no schema. */
export async function readServerFacts(db: Database): Promise<ServerFacts> {
  return only(
    await db.query<ServerFacts>(
      `select
         split_part(current_setting('server_version'), ' ', 1) as version,
         session_user as login,
         current_setting('transaction_read_only')::boolean as "readOnly",
         array(
           select name from unnest(array['fsync', 'synchronous_commit', 'autovacuum']) as name
           where current_setting(name) = 'off'
         ) as "switchedOff",
         json_object_agg(kind, json_build_object(
           'name', name, 'exists', r.oid is not null, 'held', coalesce(pg_has_role(r.oid, 'member'), false)
         )) as roles
       from unnest(array['api', 'dispatcher']) as kind
       cross join lateral (select ('weave_' || kind || '_' || current_database())::name) as wanted (name)
       left join pg_roles r on r.rolname = name`,
    ),
  );
}

export function handlesInUse(db: Database): Promise<HandleInUse[]> {
  return db.query<HandleInUse>(
    `select tenant_id as "tenantId", project_id as "projectId", environment_id as "environmentId",
            scope_name as name, handle
     from weave.handles_in_use()`,
  );
}
