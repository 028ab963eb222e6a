import { and, eq, inArray, isNotNull, isNull, or, sql } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { newestFirst, type Page, type PageRequest } from "../paging.ts";
import { sourceBindings as bindings, connections, subscriptions } from "../schema/index.ts";
import { type EnvironmentScope, equalIfGiven, within } from "../scoping.ts";
import { nowUnlessSet } from "../times.ts";
import { connectionIsAmong } from "./connections.ts";

export type SourceBinding = typeof bindings.$inferSelect;

const revocation = {
  revoked_at: nowUnlessSet(bindings.revoked_at),
  generation: sql`${bindings.generation} + 1`,
};
// A superseded binding still lets its deliveries move on; revoking it outright stops that too.
const stillActs = or(isNull(bindings.revoked_at), eq(bindings.superseded, true));

export function listBindings(
  tx: Transaction,
  scope: EnvironmentScope,
  connectionResources: string[] | null,
  query: PageRequest & { id?: string },
): Promise<Page<SourceBinding>> {
  const visible = tx
    .select({ id: connections.id })
    .from(connections)
    .where(within(connections, scope, connectionIsAmong(connectionResources)));
  const where = within(
    bindings,
    scope,
    equalIfGiven(bindings.id, query.id),
    inArray(bindings.connection_id, visible),
  );
  return newestFirst(tx.select().from(bindings), bindings.id, where, query);
}

/** Locks only that binding. Answers nothing if it was revoked already. */
export async function revokeBinding(
  tx: Transaction,
  scope: EnvironmentScope,
  id: string,
): Promise<SourceBinding | undefined> {
  const where = within(bindings, scope, eq(bindings.id, id), stillActs);
  const [binding] = await tx
    .update(bindings)
    .set({ ...revocation, superseded: false })
    .where(where)
    .returning();
  return binding;
}

/** Stops requests to every URL that a destination has had. Superseded ones pass their deliveries on. */
export async function revokeUrlBindings(
  tx: Transaction,
  scope: EnvironmentScope,
  destinationId: string,
  superseded: boolean,
): Promise<void> {
  const byUrl = tx
    .select({ id: subscriptions.binding_id })
    .from(subscriptions)
    .where(
      within(
        subscriptions,
        scope,
        and(eq(subscriptions.destination_id, destinationId), isNotNull(subscriptions.url)),
      ),
    );
  await tx
    .update(bindings)
    .set({ ...revocation, superseded })
    .where(
      within(
        bindings,
        scope,
        inArray(bindings.id, byUrl),
        superseded ? isNull(bindings.revoked_at) : stillActs,
      ),
    );
}
