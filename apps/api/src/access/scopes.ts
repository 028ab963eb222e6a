import { noSuchScope, operations } from "@weave-outbox/core";
import {
  ensureScope,
  listProjects,
  listScopes,
  resolveScope,
  type ScopeRecord,
  type TenantScope,
  type Transaction,
} from "@weave-outbox/store";
import { type Call, forbidden, type Handlers } from "../call.ts";
import { customersIn, reachOf } from "../search/reach.ts";

/** Part of the call's tenant, as a request names it. */
export async function namedScope(
  call: Call,
  tx: Transaction,
  names: { project?: string; environment?: string },
): Promise<TenantScope> {
  const scope = await resolveScope(tx, call.scope.tenantId, names);
  const missing =
    (names.project && !scope.projectId && "project") ||
    (names.environment && !scope.environmentId && "environment");
  if (missing) throw noSuchScope(missing, names[missing], `/scope/${missing}`);
  return scope;
}

/** The same name again gives the same record, or a new and empty one if that was deleted. */
export async function createScope(
  call: Call,
  tx: Transaction,
  parent: TenantScope | null,
  name: string,
): Promise<ScopeRecord> {
  const kind = parent === null ? "tenant" : parent.projectId === null ? "project" : "environment";
  const { isNew, ...record } = await ensureScope(tx, parent, name);
  if (isNew) await call.audit(tx, `${kind}.create`, record.id, { name }, parent ?? call.scope);
  return record;
}

export const scopeHandlers = {
  createTenant: (call) => call.transact((tx) => createScope(call, tx, null, call.input.name)),
  createProject: (call) => call.transact((tx) => createScope(call, tx, call.scope, call.input.name)),
  createEnvironment: (call) => call.transact((tx) => createScope(call, tx, call.scope, call.input.name)),
  listTenants: (call) => call.transact((tx) => listScopes(tx, null, call.input)),
  async listProjects(call) {
    const { capabilities } = operations.listProjects;
    const reach = customersIn(reachOf(call, ...capabilities));
    if (reach.parts.length === 0) throw forbidden(capabilities, "or");
    return call.transact((tx) => listProjects(tx, reach, call.input));
  },
  listEnvironments: (call) => call.transact((tx) => listScopes(tx, call.scope, call.input)),
} satisfies Partial<Handlers>;
