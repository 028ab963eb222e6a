import { idSchema } from "@weave-outbox/core";
import { and, type Column, eq, getTableColumns, type SQL, sql } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { newestFirst, type Page, type PageRequest } from "../paging.ts";
import { destinations, flows, subscriptions } from "../schema/index.ts";
import {
  type EnvironmentScope,
  equalIfGiven,
  namedAmong,
  scopeKeys,
  type TenantScope,
  within,
} from "../scoping.ts";
import { only } from "../statements.ts";

export type Subscription = typeof subscriptions.$inferSelect & {
  current: boolean;
  active: boolean;
  pause_reason: "operator" | "gone" | null;
};

/** What a request decides of a revision. */
export type RevisionTerms = Required<
  Omit<
    typeof subscriptions.$inferInsert,
    | keyof ReturnType<typeof scopeKeys>
    | "id"
    | "binding_id"
    | "created_at"
    | "destination_id"
    | "portal"
    | "revision"
  >
>;

const isCurrent = eq(destinations.subscription_id, subscriptions.id);

/** The names by which a grant's resources can cover a revision. */
export function resourceNamesOf({ name, destination_id, id, connection_id }: Subscription): string[] {
  return [name, destination_id, id, connection_id];
}

function isAmong(resources: string[] | null): SQL | undefined {
  const { name, destination_id, id, connection_id } = subscriptions;
  return namedAmong(resources, name, destination_id, id, connection_id);
}

function revisions(tx: Transaction): {
  $dynamic(): PromiseLike<Subscription[]>;
  where(condition?: SQL): PromiseLike<Subscription[]>;
} {
  const sameDestination = (table: typeof destinations | typeof flows, id: Column): SQL | undefined =>
    and(
      eq(table.tenant_id, subscriptions.tenant_id),
      eq(table.environment_id, subscriptions.environment_id),
      eq(id, subscriptions.destination_id),
    );
  return tx
    .select({
      ...getTableColumns(subscriptions),
      current: sql<boolean>`${isCurrent}`,
      active: sql<boolean>`${isCurrent} and ${destinations.active}`,
      pause_reason: flows.pause_reason,
    })
    .from(subscriptions)
    .innerJoin(destinations, sameDestination(destinations, destinations.id))
    .innerJoin(flows, sameDestination(flows, flows.destination_id));
}

/** Every revision of a name, oldest first. */
export async function revisionsNamed(
  tx: Transaction,
  scope: EnvironmentScope,
  name: string,
): Promise<Subscription[]> {
  const rows = await revisions(tx).where(within(destinations, scope, eq(destinations.name, name)));
  return rows.sort((a, b) => a.revision - b.revision);
}

/** A revision by its id or, failing that, the current revision of a name. */
export async function findSubscription(
  tx: Transaction,
  scope: TenantScope,
  reference: string,
): Promise<Subscription | undefined> {
  const id = idSchema.safeParse(reference).data;
  const [byId] = id ? await revisions(tx).where(within(subscriptions, scope, eq(subscriptions.id, id))) : [];
  return (
    byId ??
    (await revisions(tx).where(within(destinations, scope, eq(destinations.name, reference), isCurrent)))[0]
  );
}

export function listSubscriptions(
  tx: Transaction,
  scope: TenantScope,
  resources: string[] | null,
  query: PageRequest & { name?: string; onlyCurrent?: boolean },
): Promise<Page<Subscription>> {
  const where = within(
    destinations,
    scope,
    isAmong(resources),
    equalIfGiven(destinations.name, query.name),
    query.onlyCurrent ? isCurrent : undefined,
  );
  return newestFirst(revisions(tx), subscriptions.id, where, query);
}

export async function activeSubscriptionsOf(
  tx: Transaction,
  tenantId: string,
  principalId: string,
): Promise<Subscription[]> {
  const owned = and(eq(subscriptions.tenant_id, tenantId), eq(subscriptions.principal_id, principalId));
  return await revisions(tx).where(and(owned, isCurrent, eq(destinations.active, true)));
}

/** The ids of the revisions that meet every condition given. */
export async function revisionIds(
  tx: Transaction,
  scope: TenantScope,
  { resources, name, id }: { resources: string[] | null; name?: string; id?: string },
): Promise<string[]> {
  const where = within(
    destinations,
    scope,
    isAmong(resources),
    equalIfGiven(destinations.name, name),
    equalIfGiven(subscriptions.id, id),
  );
  return (await revisions(tx).where(where)).map((revision) => revision.id);
}

/** A trigger gives it a fresh binding and makes it the destination's current revision. */
export async function addRevision(
  tx: Transaction,
  scope: EnvironmentScope,
  values: RevisionTerms & { destination_id: string; revision: number; portal: boolean },
): Promise<Omit<Subscription, "pause_reason">> {
  const added = only(
    await tx
      .insert(subscriptions)
      .values({ ...scopeKeys(scope), ...values })
      .returning(),
  );
  return { ...added, current: true, active: true };
}
