import type { Transaction } from "../database.ts";
import type { EnvironmentScope } from "../scoping.ts";
import { run } from "../statements.ts";

const eventsTried = 20;

/** With `onlyRevisionIds`, it tries only events that were addressed to one of those. */
export function tryFilter(
  tx: Transaction,
  { tenantId, environmentId }: EnvironmentScope,
  eventTypes: string[],
  filterPath: string | null,
  onlyRevisionIds: string[] | null,
): Promise<{ id: string; type: string; emitted_at: Date; matches: boolean }[]> {
  const values = [tenantId, environmentId, eventTypes, filterPath ?? "true", onlyRevisionIds, eventsTried];
  return run(tx, "select * from weave.try_filter($1, $2, $3, $4, $5, $6)", values);
}
