import { and, arrayOverlaps, type Column, eq, type SQL, sql } from "drizzle-orm";

/** Where platform principals, and their tokens, grants and audit records, are kept. */
export const platformTenantId = "00000000-0000-0000-0000-000000000000";

/** A tenant, or part of one. The platform is the tenant `platformTenantId`. */
export interface TenantScope {
  tenantId: string;
  projectId: string | null;
  environmentId: string | null;
}

export interface EnvironmentScope extends TenantScope {
  projectId: string;
  environmentId: string;
}

interface ScopedTable {
  tenant_id: Column;
  project_id?: Column;
  environment_id?: Column;
}

/** The rows of a table that lie inside a scope, and meet any further conditions. */
export function within(
  table: ScopedTable,
  scope: TenantScope,
  ...conditions: (SQL | undefined)[]
): SQL | undefined {
  return and(
    eq(table.tenant_id, scope.tenantId),
    table.project_id && equalIfGiven(table.project_id, scope.projectId),
    table.environment_id && equalIfGiven(table.environment_id, scope.environmentId),
    ...conditions,
  );
}

export function equalIfGiven(column: Column, value: string | null | undefined): SQL | undefined {
  return value === null || value === undefined ? undefined : eq(column, value);
}

/** The rows that a grant's resources name, by any of these columns. Null resources mean all. */
export function namedAmong(resources: string[] | null, ...columns: Column[]): SQL | undefined {
  if (resources === null) return undefined;
  const names = columns.map((column) => sql`${column}::text`);
  return arrayOverlaps(sql`array[${sql.join(names, sql`, `)}]`, sql`${sql.param(resources)}::text[]`);
}

export function scopeKeys<Scope extends TenantScope>(
  scope: Scope,
): { tenant_id: string; project_id: Scope["projectId"]; environment_id: Scope["environmentId"] } {
  return { tenant_id: scope.tenantId, project_id: scope.projectId, environment_id: scope.environmentId };
}

export function scopeOf<
  Row extends { tenant_id: string; project_id: string | null; environment_id: string | null },
>(row: Row): { tenantId: string; projectId: Row["project_id"]; environmentId: Row["environment_id"] } {
  return { tenantId: row.tenant_id, projectId: row.project_id, environmentId: row.environment_id };
}
