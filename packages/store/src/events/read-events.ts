import { eq, isNull, sql } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { newestFirst, type Page, type PageRequest } from "../paging.ts";
import { events } from "../schema/index.ts";
import { type EnvironmentScope, within } from "../scoping.ts";
import { columnsExcept } from "../statements.ts";

const fields = columnsExcept(events, "tenant_id", "project_id", "environment_id", "resource_id");
const isApplicationEvent = isNull(events.resource_id);
const maxPageBytes = 4 * 2 ** 20;

export type StoredEvent = Pick<typeof events.$inferSelect, keyof typeof fields>;

export async function findEvent(
  tx: Transaction,
  scope: EnvironmentScope,
  id: string,
): Promise<StoredEvent | undefined> {
  const [event] = await tx
    .select(fields)
    .from(events)
    .where(within(events, scope, isApplicationEvent, eq(events.id, id)));
  return event;
}

/** A page ends early once it holds about 4 MiB of data. */
export async function listEvents(
  tx: Transaction,
  scope: EnvironmentScope,
  page: PageRequest,
): Promise<Page<StoredEvent>> {
  const where = within(events, scope, isApplicationEvent);
  const sizes = tx.select({ id: events.id, bytes: sql<number>`octet_length(${events.data})` }).from(events);
  let limit = 0;
  let total = 0;
  for (const { bytes } of (await newestFirst(sizes, events.id, where, page)).items) {
    if (total < maxPageBytes) limit++;
    total += bytes;
  }
  return newestFirst(tx.select(fields).from(events), events.id, where, {
    ...page,
    limit: Math.max(1, limit),
  });
}
