import { and, arrayOverlaps, eq, inArray, isNull, notInArray, or } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { mapPage, newestFirst, type Page, type PageRequest } from "../paging.ts";
import { grants, principals } from "../schema/index.ts";
import { equalIfGiven, scopeKeys, type TenantScope, within } from "../scoping.ts";
import { columnsExcept, lockRecord, only } from "../statements.ts";
import { nowUnlessSet } from "../times.ts";

export type Principal = Omit<typeof principals.$inferSelect, "issuer" | "subject">;

const fields = columnsExcept(principals, "issuer", "subject");
/** An environment's own principal and the application's cannot be managed, so they are never found or listed. */
export const isManaged = notInArray(principals.kind, ["environment", "application"] as never[]);
const isActiveGroup = and(eq(principals.kind, "group"), isNull(principals.deactivated_at));

export async function createPrincipal(
  tx: Transaction,
  home: TenantScope,
  name: string,
  kind: "member" | "group" = "member",
): Promise<Principal> {
  return only(
    await tx
      .insert(principals)
      .values({ ...scopeKeys(home), name, kind })
      .returning(fields),
  );
}

/** The active group of this name and home. Whoever else asks waits for this transaction, so no twin is made. */
export async function findGroup(
  tx: Transaction,
  home: TenantScope,
  name: string,
): Promise<Principal | undefined> {
  await lockRecord(tx, home.tenantId, "group", name);
  const namesakes = await tx
    .select(fields)
    .from(principals)
    .where(within(principals, home, isActiveGroup, eq(principals.name, name)));
  return namesakes.find(
    ({ project_id, environment_id }) =>
      project_id === home.projectId && environment_id === home.environmentId,
  );
}

/** One of the tenant's or of the platform's. */
export async function findPrincipal(tx: Transaction, id: string): Promise<Principal | undefined> {
  const [principal] = await tx
    .select(fields)
    .from(principals)
    .where(and(isManaged, eq(principals.id, id)));
  return principal;
}

export function listPrincipals(
  tx: Transaction,
  homes: TenantScope[],
  query: PageRequest & { kind?: Principal["kind"] },
): Promise<Page<Principal>> {
  const where = and(
    isManaged,
    or(...homes.map((home) => within(principals, home))),
    equalIfGiven(principals.kind, query.kind),
  );
  return newestFirst(tx.select(fields).from(principals), principals.id, where, query);
}

/** The people who hold a grant in these scopes, directly or not, each with only the groups that hold one. */
export async function listPeopleGranted(
  tx: Transaction,
  scopes: TenantScope[],
  page: PageRequest,
): Promise<Page<Principal>> {
  const holders = tx
    .select({ id: grants.principal_id })
    .from(grants)
    .where(and(isNull(grants.revoked_at), or(...scopes.map((scope) => within(grants, scope)))));
  const holdsGrant = inArray(principals.id, holders);
  const granted = await tx
    .select({ name: principals.name })
    .from(principals)
    .where(and(isActiveGroup, holdsGrant));
  const names = granted.map(({ name }) => name);
  const isInGroup = names.length > 0 ? arrayOverlaps(principals.groups, names) : undefined;
  const where = and(eq(principals.kind, "person"), or(holdsGrant, isInGroup));
  const people = await newestFirst(tx.select(fields).from(principals), principals.id, where, page);
  return mapPage(people, (person) => ({
    ...person,
    groups: person.groups.filter((name) => names.includes(name)),
  }));
}

export function deactivatePrincipal(tx: Transaction, id: string): Promise<Principal> {
  return setDeactivatedAt(tx, id, nowUnlessSet(principals.deactivated_at));
}

export function reactivatePrincipal(tx: Transaction, id: string): Promise<Principal> {
  return setDeactivatedAt(tx, id, null);
}

async function setDeactivatedAt(
  tx: Transaction,
  id: string,
  deactivated_at: ReturnType<typeof nowUnlessSet> | null,
): Promise<Principal> {
  return only(
    await tx.update(principals).set({ deactivated_at }).where(eq(principals.id, id)).returning(fields),
  );
}
