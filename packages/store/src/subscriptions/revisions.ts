import { idSchema } from "@weave-outbox/core";
import { and, type Column, eq, getTableColumns, isNull, type SQL, sql } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { newestFirst, type Page, type PageRequest } from "../paging.ts";
import { flows, revisions, subscriptions } from "../schema/index.ts";
import { equalIfGiven, namedAmong, type TenantScope, within } from "../scoping.ts";
import { run } from "../statements.ts";
import type { Sealed, StoredSecret } from "./stored-secrets.ts";

/** A secret in force, as stored. */
export interface HeldSecret extends Sealed {
  id: string;
  purpose: StoredSecret["purpose"];
  storedAt: string;
  /** Null for the newest of its purpose. */
  retiresAt: string | null;
}

/** A revision, with the present state of its subscription. */
export type Revision = typeof revisions.$inferSelect & {
  current: boolean;
  /** It is current, and the subscription is enabled. */
  active: boolean;
  enabled: boolean;
  /** When it was last enabled after being disabled. */
  enabled_at: Date | null;
  deleted_at: Date | null;
  pause_reason: "operator" | "gone" | null;
  changed_by_name: string | null;
  /** Its path is a credential, as a Slack webhook's is. */
  has_secret_path: boolean;
  /** Oldest first. */
  secrets: HeldSecret[];
};

const isCurrent = eq(subscriptions.revision_id, revisions.id);
const isLive = isNull(subscriptions.deleted_at);

/** The names by which a grant's resources can cover a revision. */
export function resourceNamesOf({ name, subscription_id, id, connection_id }: Revision): string[] {
  return [name, subscription_id, id, ...(connection_id ? [connection_id] : [])];
}

function isAmong(resources: string[] | null): SQL | undefined {
  const { name, subscription_id, id, connection_id } = revisions;
  return namedAmong(resources, name, subscription_id, id, connection_id);
}

function sameSubscription(table: typeof subscriptions | typeof flows, id: Column): SQL | undefined {
  return and(
    eq(table.tenant_id, revisions.tenant_id),
    eq(table.environment_id, revisions.environment_id),
    eq(id, revisions.subscription_id),
  );
}

function revisionsWithState(tx: Transaction): {
  $dynamic(): PromiseLike<Revision[]>;
  where(condition?: SQL): PromiseLike<Revision[]>;
} {
  return tx
    .select({
      ...getTableColumns(revisions),
      current: sql<boolean>`${isCurrent}`,
      active: sql<boolean>`${isCurrent} and ${subscriptions.active}`,
      enabled: subscriptions.active,
      enabled_at: subscriptions.enabled_at,
      deleted_at: subscriptions.deleted_at,
      pause_reason: flows.pause_reason,
      changed_by_name: sql<
        string | null
      >`(select p.name from weave.principals p where p.id = ${revisions.changed_by})`,
      has_secret_path: sql<boolean>`weave.is_secret_path(${revisions.environment_id}, ${revisions.subscription_id}, ${revisions.path})`,
      secrets: sql<HeldSecret[]>`array(
        select json_build_object(
          'id', k.id, 'purpose', k.purpose, 'keyId', k.key_id, 'ciphertext', k.ciphertext,
          'storedAt', k.created_at, 'retiresAt', k.retires_at
        )
        from weave.stored_secrets k
        where (k.tenant_id, k.environment_id, k.subscription_id)
            = (${revisions.tenant_id}, ${revisions.environment_id}, ${revisions.subscription_id})
          and coalesce(k.retires_at > now(), true)
        order by k.id
      )`,
    })
    .from(revisions)
    .innerJoin(subscriptions, sameSubscription(subscriptions, subscriptions.id))
    .innerJoin(flows, sameSubscription(flows, flows.subscription_id));
}

/** For each name in its environment, every revision oldest first, and whether a deleted subscription had it. */
export async function historiesOf(
  tx: Transaction,
  tenantId: string,
  names: { environmentId: string | null; name: string }[],
): Promise<{ earlier: Revision[]; wasDeleted: boolean }[]> {
  const found = await run<{ ids: string[]; wasDeleted: boolean }>(
    tx,
    `select
       array(select r.id from weave.revisions r where (r.environment_id, r.subscription_id) = (wanted.environment, live.id)
             order by r.revision) as ids,
       live.id is null and exists (
         select from weave.subscriptions s
         where (s.tenant_id, s.environment_id, s.name) = ($1, wanted.environment, wanted.name)
         offset 0
       ) as "wasDeleted"
     from unnest($2::uuid[], $3::text[]) with ordinality as wanted (environment, name, n)
     left join lateral (
       select s.id from weave.subscriptions s
       where (s.tenant_id, s.environment_id, s.name) = ($1, wanted.environment, wanted.name) and s.deleted_at is null
       limit 1
     ) live on true
     order by wanted.n`,
    [tenantId, names.map(({ environmentId }) => environmentId), names.map(({ name }) => name)],
  );
  const wanted = found.flatMap(({ ids }) => ids);
  const isWanted = and(eq(revisions.tenant_id, tenantId), sql`${revisions.id} = any (${sql.param(wanted)})`);
  const rows = wanted.length === 0 ? [] : await revisionsWithState(tx).where(isWanted);
  const byId = new Map(rows.map((revision) => [revision.id, revision]));
  return found.map(({ ids, wasDeleted }) => ({
    earlier: ids.flatMap((id) => byId.get(id) ?? []),
    wasDeleted,
  }));
}

/** A revision by its id, even a deleted subscription's. Failing that, the current revision of a name. */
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
        within(subscriptions, scope, eq(subscriptions.name, reference), isLive, isCurrent),
      )
    )[0]
  );
}

export function listRevisions(
  tx: Transaction,
  scope: TenantScope,
  resources: string[] | null,
  query: PageRequest & { name?: string },
): Promise<Page<Revision>> {
  const where = within(
    subscriptions,
    scope,
    isAmong(resources),
    equalIfGiven(subscriptions.name, query.name),
    isLive,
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
    name === undefined ? undefined : and(eq(subscriptions.name, name), isLive),
    equalIfGiven(revisions.id, id),
  );
  const rows = await tx
    .select({ id: revisions.id })
    .from(revisions)
    .innerJoin(subscriptions, sameSubscription(subscriptions, subscriptions.id))
    .where(where);
  return rows.map((revision) => revision.id);
}
