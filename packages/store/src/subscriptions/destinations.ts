import { count, eq, ne } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import type { DestinationKey } from "../dispatch/destination-key.ts";
import { destinations } from "../schema/index.ts";
import { type EnvironmentScope, scopeKeys, within } from "../scoping.ts";
import { only } from "../statements.ts";

export function destinationOf(row: {
  tenant_id: string;
  environment_id: string;
  destination_id: string;
}): DestinationKey {
  return { tenantId: row.tenant_id, environmentId: row.environment_id, destinationId: row.destination_id };
}

export async function countOtherActive(
  tx: Transaction,
  scope: EnvironmentScope,
  destinationId: string,
): Promise<number> {
  const where = within(
    destinations,
    { ...scope, environmentId: null },
    eq(destinations.active, true),
    ne(destinations.id, destinationId),
  );
  return only(await tx.select({ total: count() }).from(destinations).where(where)).total;
}

/** Answers nothing if the name is taken. */
export async function createDestination(
  tx: Transaction,
  scope: EnvironmentScope,
  name: string,
): Promise<string | undefined> {
  const [made] = await tx
    .insert(destinations)
    .values({ ...scopeKeys(scope), name })
    .onConflictDoNothing()
    .returning({ id: destinations.id });
  return made?.id;
}

export async function deactivateDestination(
  tx: Transaction,
  scope: EnvironmentScope,
  id: string,
): Promise<void> {
  await tx
    .update(destinations)
    .set({ active: false })
    .where(within(destinations, scope, eq(destinations.id, id)));
}
