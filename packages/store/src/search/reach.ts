import type { Grant } from "@weave-outbox/core";
import type { Transaction } from "../database.ts";
import { run } from "../statements.ts";

/** The parts of one tenant in which a caller may look. */
export interface Reach {
  tenantId: string;
  parts: Pick<Grant, "projectId" | "environmentId" | "resources">[];
}

/** Where something was found, as people know it. */
export interface Place {
  project_id: string;
  project_name: string;
  environment_id: string;
  environment_name: string;
}

/** The environments in which everything is within reach. Null means the whole tenant. */
export async function environmentsWithin(
  tx: Transaction,
  { tenantId, parts }: Reach,
): Promise<string[] | null> {
  const whole = parts.filter(({ resources }) => resources.length === 0);
  if (whole.some(({ projectId }) => projectId === null)) return null;
  const projectIds = whole.flatMap(({ projectId, environmentId }) => (environmentId ? [] : [projectId]));
  const ofProjects =
    projectIds.length === 0
      ? []
      : await run<{ id: string }>(
          tx,
          "select id from weave.environments where tenant_id = $1 and project_id = any ($2)",
          [tenantId, projectIds],
        );
  return [
    ...new Set([
      ...whole.flatMap(({ environmentId }) => environmentId ?? []),
      ...ofProjects.map(({ id }) => id),
    ]),
  ];
}

/** Adds the names of each one's place, and leaves out what a deleted customer has yet to lose. */
export async function placed<Item extends { environment_id: string }>(
  tx: Transaction,
  items: Item[],
): Promise<(Item & Place)[]> {
  if (items.length === 0) return [];
  const rows = await run<Place>(
    tx,
    `select e.project_id, e.id as environment_id, e.name as environment_name,
            (select name from weave.projects p where (p.tenant_id, p.id) = (e.tenant_id, e.project_id)) as project_name
     from unnest($1::uuid[]) as wanted (id)
     cross join lateral (select * from weave.environments where id = wanted.id limit 1) e
     where e.deleted_at is null`,
    [[...new Set(items.map(({ environment_id }) => environment_id))]],
  );
  const places = new Map(rows.map((place) => [place.environment_id, place]));
  return items.flatMap((item) => {
    const place = places.get(item.environment_id);
    return place ? [{ ...item, ...place }] : [];
  });
}
