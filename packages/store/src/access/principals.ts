import { and, eq, or } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { newestFirst, type Page, type PageRequest } from "../paging.ts";
import { principals } from "../schema/index.ts";
import { scopeKeys, type TenantScope, within } from "../scoping.ts";
import { columnsExcept, only } from "../statements.ts";
import { nowUnlessSet } from "../times.ts";

export type Principal = Omit<typeof principals.$inferSelect, "kind">;

const fields = columnsExcept(principals, "kind");
const isMember = eq(principals.kind, "member");

export async function createPrincipal(tx: Transaction, home: TenantScope, name: string): Promise<Principal> {
  return only(
    await tx
      .insert(principals)
      .values({ ...scopeKeys(home), name })
      .returning(fields),
  );
}

/** One of the tenant's or of the platform's. An environment's own principal cannot be managed, so is not found. */
export async function findPrincipal(tx: Transaction, id: string): Promise<Principal | undefined> {
  const [principal] = await tx
    .select(fields)
    .from(principals)
    .where(and(isMember, eq(principals.id, id)));
  return principal;
}

export function listPrincipals(
  tx: Transaction,
  homes: TenantScope[],
  page: PageRequest,
): Promise<Page<Principal>> {
  const where = and(isMember, or(...homes.map((home) => within(principals, home))));
  return newestFirst(tx.select(fields).from(principals), principals.id, where, page);
}

export async function deactivatePrincipal(tx: Transaction, id: string): Promise<Principal> {
  const deactivated_at = nowUnlessSet(principals.deactivated_at);
  return only(
    await tx.update(principals).set({ deactivated_at }).where(eq(principals.id, id)).returning(fields),
  );
}
