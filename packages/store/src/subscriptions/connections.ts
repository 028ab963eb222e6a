import { eq, max, type SQL, sql } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { newestFirst, type Page, type PageRequest } from "../paging.ts";
import { connections } from "../schema/index.ts";
import { type EnvironmentScope, namedAmong, scopeKeys, within } from "../scoping.ts";
import { lockRecord, only } from "../statements.ts";

export type Connection = typeof connections.$inferSelect;
type NewConnection = Omit<
  typeof connections.$inferInsert,
  "tenant_id" | "project_id" | "environment_id" | "revision"
>;

/** The connections that a grant's resources name. */
export function connectionIsAmong(resources: string[] | null): SQL | undefined {
  return namedAmong(resources, connections.id, connections.name);
}

export async function createConnection(
  tx: Transaction,
  scope: EnvironmentScope,
  values: NewConnection,
): Promise<Connection> {
  await lockRecord(tx, scope.environmentId, "connection", values.name);
  const latest = tx
    .select({ revision: max(connections.revision) })
    .from(connections)
    .where(within(connections, scope, eq(connections.name, values.name)));
  return only(
    await tx
      .insert(connections)
      .values({ ...scopeKeys(scope), ...values, revision: sql`coalesce(${latest}, 0) + 1` })
      .returning(),
  );
}

export async function findConnection(
  tx: Transaction,
  scope: EnvironmentScope,
  id: string,
): Promise<Connection | undefined> {
  const [connection] = await tx
    .select()
    .from(connections)
    .where(within(connections, scope, eq(connections.id, id)));
  return connection;
}

export function listConnections(
  tx: Transaction,
  scope: EnvironmentScope,
  resources: string[] | null,
  page: PageRequest,
): Promise<Page<Connection>> {
  const where = within(connections, scope, connectionIsAmong(resources));
  return newestFirst(tx.select().from(connections), connections.id, where, page);
}
