import type { Transaction } from "../database.ts";
import { mapPage, type Page, type PageRequest, toPage } from "../paging.ts";
import type { Reach } from "../search/reach.ts";
import { preferIndexOrder, run } from "../statements.ts";
import type { ScopeRecord } from "./scopes.ts";

type Project = ScopeRecord & { environments: { id: string; name: string }[] };

const matching = "weave.search_projects($1, $2, $5, $3, $4)";
const newest = `unnest(array(
  select p from weave.projects p
  where tenant_id = $1 and ($2::uuid[] is null or id = any ($2)) and ($3::uuid is null or id < $3)
    and num_nulls(deleted_at) = 1
  order by id desc
  limit $4
))`;

/** The projects and environments within reach: newest first or, for a search, in order of name. */
export async function listProjects(
  tx: Transaction,
  { tenantId, parts }: Reach,
  { search, limit, cursor }: PageRequest & { search?: string },
): Promise<Page<Project>> {
  const projectIds = parts.map(({ projectId }) => projectId);
  await preferIndexOrder(tx);
  const rows = await run<Project>(
    tx,
    `select p.id, p.name, p.created_at, array(
       select json_build_object('id', e.id, 'name', e.name) from weave.environments e
       where (e.tenant_id, e.project_id) = ($1, p.id) and e.deleted_at is null
       order by e.name
     ) as environments
     from ${search ? matching : newest} with ordinality p
     order by ordinality`,
    [tenantId, projectIds.includes(null) ? null : projectIds, cursor, limit + 1, ...(search ? [search] : [])],
  );
  const isReached = (project: string, environment: string): boolean =>
    parts.some(
      (part) =>
        (part.projectId ?? project) === project && (part.environmentId ?? environment) === environment,
    );
  return mapPage(
    toPage(rows, limit, ({ id }) => id),
    (project) => ({
      ...project,
      environments: project.environments.filter(({ id }) => isReached(project.id, id)),
    }),
  );
}
