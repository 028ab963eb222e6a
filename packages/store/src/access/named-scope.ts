import { scopeNameSchema } from "@weave-outbox/core";
import type { Transaction } from "../database.ts";
import type { EnvironmentScope } from "../scoping.ts";
import { ensureScope } from "./scopes.ts";

export interface ScopeNames {
  tenant: string;
  project: string;
  environment: string;
}

/** Reads `tenant/project/environment`. Returns undefined for anything but three valid names. */
export function parseScopeNames(text: string): ScopeNames | undefined {
  const [tenant, project, environment, ...extra] = text
    .split("/")
    .map((name) => scopeNameSchema.safeParse(name).data);
  return tenant && project && environment && extra.length === 0
    ? { tenant, project, environment }
    : undefined;
}

/** Creates whichever of the tenant, the project and the environment are missing. */
export async function ensureEnvironment(tx: Transaction, names: ScopeNames): Promise<EnvironmentScope> {
  const tenantId = (await ensureScope(tx, null, names.tenant)).id;
  const projectId = (await ensureScope(tx, { tenantId, projectId: null }, names.project)).id;
  const environmentId = (await ensureScope(tx, { tenantId, projectId }, names.environment)).id;
  return { tenantId, projectId, environmentId };
}
