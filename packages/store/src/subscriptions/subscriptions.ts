import { count, eq, ne } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import type { SubscriptionKey } from "../dispatch/subscription-key.ts";
import { subscriptions } from "../schema/index.ts";
import { type EnvironmentScope, scopeKeys, within } from "../scoping.ts";
import { only } from "../statements.ts";

export function subscriptionOf(row: {
  tenant_id: string;
  environment_id: string;
  subscription_id: string;
}): SubscriptionKey {
  return { tenantId: row.tenant_id, environmentId: row.environment_id, subscriptionId: row.subscription_id };
}

export async function countOtherActive(
  tx: Transaction,
  scope: EnvironmentScope,
  subscriptionId: string,
): Promise<number> {
  const where = within(
    subscriptions,
    { ...scope, environmentId: null },
    eq(subscriptions.active, true),
    ne(subscriptions.id, subscriptionId),
  );
  return only(await tx.select({ total: count() }).from(subscriptions).where(where)).total;
}

/** Answers nothing if the name is taken. */
export async function createSubscription(
  tx: Transaction,
  scope: EnvironmentScope,
  name: string,
): Promise<string | undefined> {
  const [made] = await tx
    .insert(subscriptions)
    .values({ ...scopeKeys(scope), name })
    .onConflictDoNothing()
    .returning({ id: subscriptions.id });
  return made?.id;
}

export async function deactivateSubscription(
  tx: Transaction,
  scope: EnvironmentScope,
  id: string,
): Promise<void> {
  await tx
    .update(subscriptions)
    .set({ active: false })
    .where(within(subscriptions, scope, eq(subscriptions.id, id)));
}
