import type { Transaction } from "../database.ts";
import { environments, projects } from "../schema/index.ts";
import { insertMany, run } from "../statements.ts";

export interface FoundScope {
  projectId: string | null;
  environmentId: string | null;
  /** The first part that is missing has been deleted. */
  wasDeleted: boolean;
}

export interface NewScope {
  tenant_id: string;
  id: string;
  name: string;
}

/** Looks up each project and environment by id or name, in order. */
export function findScopes(
  tx: Transaction,
  tenantId: string,
  names: { project: string; environment: string }[],
): Promise<FoundScope[]> {
  return run<FoundScope>(
    tx,
    `select s.project_id as "projectId", s.environment_id as "environmentId", coalesce(case
       when s.project_id is null then (
         select true from weave.projects p
         where (p.tenant_id, p.name) = ($1, wanted.project) and p.deleted_at is not null
         limit 1
       )
       when s.environment_id is null then (
         select true from weave.environments e
         where (e.tenant_id, e.project_id, e.name) = ($1, s.project_id, wanted.environment) and e.deleted_at is not null
         limit 1
       )
     end, false) as "wasDeleted"
     from unnest($2::text[], $3::text[]) with ordinality as wanted (project, environment, n)
     cross join lateral weave.resolve_scope($1, wanted.project, wanted.environment) s
     order by wanted.n`,
    [tenantId, names.map(({ project }) => project), names.map(({ environment }) => environment)],
  );
}

/** Fails with a unique violation if someone else has made one of them meanwhile. */
export async function createScopes(
  tx: Transaction,
  newProjects: NewScope[],
  newEnvironments: (NewScope & { project_id: string })[],
): Promise<void> {
  await insertMany(tx, projects, newProjects);
  await insertMany(tx, environments, newEnvironments);
}
