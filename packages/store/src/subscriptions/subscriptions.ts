import { and, eq, inArray, isNull, type SQL, sql } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import type { SubscriptionKey } from "../dispatch/subscription-key.ts";
import { revisions, sourceBindings, storedSecrets, subscriptions } from "../schema/index.ts";
import { run } from "../statements.ts";
import { revocation } from "./bindings.ts";

export function subscriptionOf(row: {
  tenant_id: string;
  environment_id: string;
  subscription_id: string;
}): SubscriptionKey {
  return { tenantId: row.tenant_id, environmentId: row.environment_id, subscriptionId: row.subscription_id };
}

function isSubscription({ tenantId, environmentId, subscriptionId }: SubscriptionKey): SQL | undefined {
  const { tenant_id, environment_id, id } = subscriptions;
  return and(eq(tenant_id, tenantId), eq(environment_id, environmentId), eq(id, subscriptionId));
}

/** How many enabled subscriptions each of these projects has. */
export async function countEnabled(
  tx: Transaction,
  tenantId: string,
  projectIds: string[],
): Promise<Map<string, number>> {
  const rows = await run<{ id: string; total: number }>(
    tx,
    `select project.id, (
       select count(*)::integer from weave.subscriptions s where (s.tenant_id, s.project_id) = ($1, project.id) and s.active
     ) as total
     from unnest($2::uuid[]) as project (id)`,
    [tenantId, projectIds],
  );
  return new Map(rows.map(({ id, total }) => [id, total]));
}

export async function setEnabled(tx: Transaction, key: SubscriptionKey, enabled: boolean): Promise<void> {
  await tx
    .update(subscriptions)
    .set({ active: enabled, ...(enabled && { enabled_at: sql`now()` }) })
    .where(isSubscription(key));
}

/** Frees its name, and removes all that would let it send. Its revisions and deliveries stay readable by id. */
export async function deleteSubscription(tx: Transaction, key: SubscriptionKey): Promise<void> {
  const belongs = (table: typeof revisions | typeof storedSecrets): SQL | undefined =>
    and(
      eq(table.tenant_id, key.tenantId),
      eq(table.environment_id, key.environmentId),
      eq(table.subscription_id, key.subscriptionId),
    );
  await tx.update(subscriptions).set({ active: false, deleted_at: sql`now()` }).where(isSubscription(key));
  await tx.delete(storedSecrets).where(belongs(storedSecrets));
  await tx
    .update(sourceBindings)
    .set(revocation)
    .where(
      and(
        eq(sourceBindings.tenant_id, key.tenantId),
        eq(sourceBindings.environment_id, key.environmentId),
        inArray(
          sourceBindings.id,
          tx.select({ id: revisions.binding_id }).from(revisions).where(belongs(revisions)),
        ),
        isNull(sourceBindings.revoked_at),
      ),
    );
}
