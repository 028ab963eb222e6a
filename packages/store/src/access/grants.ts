import { isDeepStrictEqual } from "node:util";
import { and, eq, getTableColumns, isNull, or } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { newestFirst, type Page, type PageRequest } from "../paging.ts";
import { environments, grants, principals, projects } from "../schema/index.ts";
import { equalIfGiven, scopeKeys, type TenantScope, within } from "../scoping.ts";
import { lockRecord, only, run } from "../statements.ts";
import { nowUnlessSet } from "../times.ts";
import { isManaged } from "./principals.ts";

export type GrantRecord = typeof grants.$inferSelect;

export interface NamedGrant extends GrantRecord {
  principal_name: string;
  principal_kind: (typeof principals.$inferSelect)["kind"];
  project_name: string | null;
  environment_name: string | null;
}

/** The same grant again is the same record, so that revoking it leaves no twin in force. */
export async function ensureGrant(
  tx: Transaction,
  scope: TenantScope,
  { principal_id, role, resources }: Pick<GrantRecord, "principal_id" | "role" | "resources">,
): Promise<GrantRecord & { isNew: boolean }> {
  await lockRecord(tx, principal_id, "grants");
  const terms = { ...scopeKeys(scope), principal_id, role, resources: [...new Set(resources)].sort() };
  const held = await heldGrants(tx, scope.tenantId, principal_id);
  const same = held.find((grant) => isDeepStrictEqual(grant, { ...grant, ...terms }));
  if (same) return { ...same, isNew: false };
  return { ...only(await tx.insert(grants).values(terms).returning()), isNew: true };
}

/** Every tenant in which a principal holds a grant. A platform principal may have many. */
export async function tenantsGranting(tx: Transaction, principalId: string): Promise<string[]> {
  const rows = await run<{ id: string }>(tx, "select id from weave.tenants_granting($1) as id", [
    principalId,
  ]);
  return rows.map(({ id }) => id);
}

export async function findGrant(
  tx: Transaction,
  tenantId: string,
  id: string,
): Promise<GrantRecord | undefined> {
  const [grant] = await tx
    .select(getTableColumns(grants))
    .from(grants)
    .innerJoin(principals, eq(principals.id, grants.principal_id))
    .where(and(isManaged, eq(grants.tenant_id, tenantId), eq(grants.id, id)));
  return grant;
}

export function heldGrants(tx: Transaction, tenantId: string, principalId: string): Promise<GrantRecord[]> {
  return tx
    .select()
    .from(grants)
    .where(
      and(eq(grants.tenant_id, tenantId), eq(grants.principal_id, principalId), isNull(grants.revoked_at)),
    );
}

export function listGrants(
  tx: Transaction,
  scopes: TenantScope[],
  query: PageRequest & { principal_id?: string },
): Promise<Page<NamedGrant>> {
  const where = and(
    isManaged,
    or(...scopes.map((scope) => within(grants, scope))),
    equalIfGiven(grants.principal_id, query.principal_id),
  );
  const named = tx
    .select({
      ...getTableColumns(grants),
      principal_name: principals.name,
      principal_kind: principals.kind,
      project_name: projects.name,
      environment_name: environments.name,
    })
    .from(grants)
    .innerJoin(principals, eq(principals.id, grants.principal_id))
    .leftJoin(projects, and(eq(projects.tenant_id, grants.tenant_id), eq(projects.id, grants.project_id)))
    .leftJoin(environments, eq(environments.id, grants.environment_id));
  return newestFirst(named, grants.id, where, query);
}

export async function revokeGrant(tx: Transaction, id: string): Promise<GrantRecord> {
  const revoked_at = nowUnlessSet(grants.revoked_at);
  return only(await tx.update(grants).set({ revoked_at }).where(eq(grants.id, id)).returning());
}
