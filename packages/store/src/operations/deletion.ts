import type { OutputOf } from "@weave-outbox/core";
import type { Transaction } from "../database.ts";
import type { EnvironmentScope, TenantScope } from "../scoping.ts";
import { run } from "../statements.ts";

type DeletedScope = OutputOf<"deleteProject">;
type ErasedEvent = OutputOf<"eraseEvent">;

/** Shuts a project or an environment, and leaves its data for a dispatcher to purge. */
export async function deleteScope(tx: Transaction, scope: TenantScope): Promise<DeletedScope | undefined> {
  const values = [scope.tenantId, scope.projectId, scope.environmentId];
  return (await run<DeletedScope>(tx, "select * from weave.delete_scope($1, $2, $3)", values))[0];
}

export async function eraseEvent(
  tx: Transaction,
  scope: EnvironmentScope,
  id: string,
): Promise<ErasedEvent | undefined> {
  const values = [scope.tenantId, scope.environmentId, id];
  return (await run<ErasedEvent>(tx, "select * from weave.erase_event($1, $2, $3)", values))[0];
}
