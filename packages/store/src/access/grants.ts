import { and, eq, isNull, or, sql } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { newestFirst, type Page, type PageRequest } from "../paging.ts";
import { grants } from "../schema.ts";
import { equalIfGiven, type TenantScope, within } from "../scoping.ts";
import { only } from "../statements.ts";

export type GrantRecord = typeof grants.$inferSelect;

export async function createGrant(tx: Transaction, values: typeof grants.$inferInsert): Promise<GrantRecord> {
  return only(await tx.insert(grants).values(values).returning());
}

export async function findGrant(
  tx: Transaction,
  tenantId: string,
  id: string,
): Promise<GrantRecord | undefined> {
  return (
    await tx
      .select()
      .from(grants)
      .where(and(eq(grants.tenant_id, tenantId), eq(grants.id, id)))
  )[0];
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
): Promise<Page<GrantRecord>> {
  const where = and(
    or(...scopes.map((scope) => within(grants, scope))),
    equalIfGiven(grants.principal_id, query.principal_id),
  );
  return newestFirst(tx.select().from(grants), grants.id, where, query);
}

export async function revokeGrant(tx: Transaction, id: string): Promise<GrantRecord> {
  const revoked_at = sql`coalesce(${grants.revoked_at}, now())`;
  return only(await tx.update(grants).set({ revoked_at }).where(eq(grants.id, id)).returning());
}
