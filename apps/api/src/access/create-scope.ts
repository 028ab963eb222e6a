import { noSuchScope, Problem, scopeNameSchema } from "@weave-outbox/core";
import {
  type EnvironmentScope,
  isDeletedScope,
  type TenantScope,
  type Transaction,
} from "@weave-outbox/store";
import type { Call } from "../call.ts";
import { createScope } from "./scopes.ts";

const parts = [
  ["project", "projectId"],
  ["environment", "environmentId"],
] as const;

/**
 * The path's scope, for an operation that takes `create_scope` and so is admitted without one. With that
 * option it makes what is missing, as weave.emit does, and returns null for a customer who was deleted.
 */
export async function scopeMadeIfAsked(
  call: Call<TenantScope, { create_scope?: boolean }>,
  tx: Transaction,
): Promise<EnvironmentScope | null> {
  let { scope } = call;
  for (const [part, idField] of parts) {
    if (scope[idField] !== null) continue;
    const name = call.scopeNames[part] ?? "";
    if (!call.input.create_scope) throw noSuchScope(part, name);
    if (!scopeNameSchema.safeParse(name).success) {
      const message = `The ${part}'s name must have 1 to 200 characters, with no control character or slash.`;
      throw new Problem("WV-VALIDATION", message);
    }
    if (await isDeletedScope(tx, scope, name)) return null;
    call.require("scope.create", [], scope);
    scope = { ...scope, [idField]: (await createScope(call, tx, scope, name)).id };
  }
  return scope as EnvironmentScope;
}
