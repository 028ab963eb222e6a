export interface GrantedSecret {
  scope: { tenant_id: string; project_id: string; environment_id: string } | string;
  handle: string;
  provider: "env" | "file";
  locator: string;
}

export interface NamedScope {
  tenantId: string;
  projectId: string;
  environmentId: string;
  /** `tenant/project/environment` */
  name: string;
}

/** The operator's grant of a handle to one environment. */
export function findSecretGrant(
  grants: GrantedSecret[],
  scope: NamedScope,
  handle: string,
): GrantedSecret | undefined {
  return grants.find(
    (grant) =>
      grant.handle === handle &&
      (typeof grant.scope === "string"
        ? grant.scope === scope.name
        : grant.scope.environment_id === scope.environmentId &&
          grant.scope.project_id === scope.projectId &&
          grant.scope.tenant_id === scope.tenantId),
  );
}
