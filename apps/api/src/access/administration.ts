import { type Capability, can, covers, roleCapabilities } from "@weave-outbox/core";
import type { TenantScope } from "@weave-outbox/store";
import { type Call, forbidden } from "../call.ts";

/** The parts of the call's tenant in which the caller has a capability on everything. */
export function scopesWith(call: Call, capability: Capability): TenantScope[] {
  const { grants, scope } = call.caller;
  const isPlatformMatter = capability === "grant.manage" || scope.tenantId === null;
  if (isPlatformMatter && can(grants, "grant.admin", scope)) return [call.scope];
  const scopes = grants
    .filter((grant) => grant.resources.length === 0 && covers(call.scope, grant))
    .filter((grant) => (roleCapabilities[grant.role] as readonly Capability[]).includes(capability))
    .map(({ projectId, environmentId }) => ({ ...call.scope, projectId, environmentId }));
  if (scopes.length === 0) throw forbidden([capability]);
  return scopes;
}

/** Nobody manages access outside their own scope, so nobody can widen it. */
export function requireManages(call: Call, scope: TenantScope): void {
  if (!scopesWith(call, "grant.manage").some((managed) => covers(managed, scope)))
    throw forbidden(["grant.manage"]);
}
