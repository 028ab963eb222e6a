export const roleCapabilities = {
  platform_admin: ["tenant.create", "grant.admin"],
  tenant_admin: [
    "project.manage",
    "environment.manage",
    "scope.create",
    "grant.manage",
    "connection.manage",
    "audit.read",
  ],
  developer: ["definition.publish", "catalog.read"],
  deployer: ["subscription.manage", "connection.bind", "release.activate", "release.retire"],
  operator: ["delivery.read", "delivery.retry"],
  viewer: ["delivery.read", "run.read", "catalog.read", "event.read"],
  publisher: ["event.emit"],
  backend: [
    "event.emit",
    "event.read",
    "scope.create",
    "subscription.manage",
    "delivery.read",
    "delivery.retry",
  ],
} as const;

export type Role = keyof typeof roleCapabilities;
export type Capability = (typeof roleCapabilities)[Role][number];

export const roles = Object.keys(roleCapabilities) as [Role, ...Role[]];

/** A null part means all of them: a null tenant is the whole platform. */
export interface Scope {
  tenantId: string | null;
  projectId: string | null;
  environmentId: string | null;
}

export interface Grant extends Scope {
  role: Role;
  /** Ids or names. Empty means every resource in the scope. */
  resources: string[];
  /** Set where a person has it through a group. */
  groupId?: string;
}

export function covers(outer: Scope, inner: Scope): boolean {
  return (
    (outer.tenantId === null || outer.tenantId === inner.tenantId) &&
    (outer.projectId === null || outer.projectId === inner.projectId) &&
    (outer.environmentId === null || outer.environmentId === inner.environmentId)
  );
}

/** The grants that give a capability throughout a scope, for all resources or only for those they list. */
export function grantsGiving(grants: Grant[], capability: Capability, scope: Scope): Grant[] {
  return grants.filter(
    (grant) =>
      (roleCapabilities[grant.role] as readonly Capability[]).includes(capability) && covers(grant, scope),
  );
}

/** `resourceNames` are the ids and names of one resource. With none, only an unrestricted grant will do. */
export function can(
  grants: Grant[],
  capability: Capability,
  scope: Scope,
  resourceNames: string[] = [],
): boolean {
  return grantsGiving(grants, capability, scope).some(
    ({ resources }) => resources.length === 0 || resourceNames.some((name) => resources.includes(name)),
  );
}
