import { eq, inArray, isNull, sql } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { newestFirst, type Page, type PageRequest } from "../paging.ts";
import { sourceBindings as bindings, connections } from "../schema/index.ts";
import { type EnvironmentScope, equalIfGiven, within } from "../scoping.ts";
import { connectionIsAmong } from "./connections.ts";

export type SourceBinding = typeof bindings.$inferSelect;

export const revocation = { revoked_at: sql`now()`, generation: sql`${bindings.generation} + 1` };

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
  const where = within(bindings, scope, eq(bindings.id, id), isNull(bindings.revoked_at));
  const [binding] = await tx.update(bindings).set(revocation).where(where).returning();
  return binding;
}
