import { idSchema } from "@weave-outbox/core";
import { and, type Column, eq, getTableColumns, type SQL, sql } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { newestFirst, type Page, type PageRequest } from "../paging.ts";
import { flows, revisions, subscriptions } from "../schema/index.ts";
import {
  type EnvironmentScope,
  equalIfGiven,
  namedAmong,
  scopeKeys,
  type TenantScope,
  within,
} from "../scoping.ts";
import { only } from "../statements.ts";

export type Revision = typeof revisions.$inferSelect & {
  current: boolean;
  active: boolean;
  pause_reason: "operator" | "gone" | null;
};

/** What a request decides of a revision. */
export type RevisionTerms = Required<
  Omit<
    typeof revisions.$inferInsert,
    | keyof ReturnType<typeof scopeKeys>
    | "id"
    | "binding_id"
    | "created_at"
    | "subscription_id"
    | "portal"
    | "revision"
  >
>;

const isCurrent = eq(subscriptions.revision_id, revisions.id);

/** The names by which a grant's resources can cover a revision. */
export function resourceNamesOf({ name, subscription_id, id, connection_id }: Revision): string[] {
  return [name, subscription_id, id, ...(connection_id ? [connection_id] : [])];
}

function isAmong(resources: string[] | null): SQL | undefined {
  const { name, subscription_id, id, connection_id } = revisions;
  return namedAmong(resources, name, subscription_id, id, connection_id);
}

function revisionsWithState(tx: Transaction): {
  $dynamic(): PromiseLike<Revision[]>;
  where(condition?: SQL): PromiseLike<Revision[]>;
} {
  const sameSubscription = (table: typeof subscriptions | typeof flows, id: Column): SQL | undefined =>
    and(
      eq(table.tenant_id, revisions.tenant_id),
      eq(table.environment_id, revisions.environment_id),
      eq(id, revisions.subscription_id),
    );
  return tx
    .select({
      ...getTableColumns(revisions),
      current: sql<boolean>`${isCurrent}`,
      active: sql<boolean>`${isCurrent} and ${subscriptions.active}`,
      pause_reason: flows.pause_reason,
    })
    .from(revisions)
    .innerJoin(subscriptions, sameSubscription(subscriptions, subscriptions.id))
    .innerJoin(flows, sameSubscription(flows, flows.subscription_id));
}

/** Every revision of a name, oldest first. */
export async function revisionsNamed(
  tx: Transaction,
  scope: EnvironmentScope,
  name: string,
): Promise<Revision[]> {
  const rows = await revisionsWithState(tx).where(within(subscriptions, scope, eq(subscriptions.name, name)));
  return rows.sort((a, b) => a.revision - b.revision);
}

/** A revision by its id or, failing that, the current revision of a name. */
export async function findRevision(
  tx: Transaction,
  scope: TenantScope,
  reference: string,
): Promise<Revision | undefined> {
  const id = idSchema.safeParse(reference).data;
  const [byId] = id ? await revisionsWithState(tx).where(within(revisions, scope, eq(revisions.id, id))) : [];
  return (
    byId ??
    (
      await revisionsWithState(tx).where(
        within(subscriptions, scope, eq(subscriptions.name, reference), isCurrent),
      )
    )[0]
  );
}

export function listRevisions(
  tx: Transaction,
  scope: TenantScope,
  resources: string[] | null,
  query: PageRequest & { name?: string; onlyCurrent?: boolean },
): Promise<Page<Revision>> {
  const where = within(
    subscriptions,
    scope,
    isAmong(resources),
    equalIfGiven(subscriptions.name, query.name),
    query.onlyCurrent ? isCurrent : undefined,
  );
  return newestFirst(revisionsWithState(tx), revisions.id, where, query);
}

export async function activeRevisionsOf(
  tx: Transaction,
  tenantId: string,
  principalId: string,
): Promise<Revision[]> {
  const owned = and(eq(revisions.tenant_id, tenantId), eq(revisions.principal_id, principalId));
  return await revisionsWithState(tx).where(and(owned, isCurrent, eq(subscriptions.active, true)));
}

/** The ids of the revisions that meet every condition given. */
export async function revisionIds(
  tx: Transaction,
  scope: TenantScope,
  { resources, name, id }: { resources: string[] | null; name?: string; id?: string },
): Promise<string[]> {
  const where = within(
    subscriptions,
    scope,
    isAmong(resources),
    equalIfGiven(subscriptions.name, name),
    equalIfGiven(revisions.id, id),
  );
  return (await revisionsWithState(tx).where(where)).map((revision) => revision.id);
}

/** A trigger makes it the subscription's current revision, and makes its binding if it has one. */
export async function addRevision(
  tx: Transaction,
  scope: EnvironmentScope,
  values: RevisionTerms & { subscription_id: string; revision: number; portal: boolean },
): Promise<Omit<Revision, "pause_reason">> {
  const binding_id = values.kind === "reviewed" ? sql`weave.time_ordered_id()` : null;
  const added = only(
    await tx
      .insert(revisions)
      .values({ ...scopeKeys(scope), ...values, binding_id })
      .returning(),
  );
  return { ...added, current: true, active: true };
}
