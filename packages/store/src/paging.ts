import { and, type Column, desc, lt, type SQL } from "drizzle-orm";
import type { PgSelect } from "drizzle-orm/pg-core";

export interface PageRequest {
  limit: number;
  cursor?: string | undefined;
}

export interface Page<Item> {
  items: Item[];
  next_cursor: string | null;
}

/** Makes a page from up to `limit + 1` rows. */
export function toPage<Item>(
  rows: Item[],
  limit: number,
  cursorOf: (item: Item) => string | number,
): Page<Item> {
  const items = rows.slice(0, limit);
  const last = items.at(-1);
  return { items, next_cursor: last && rows.length > limit ? `${cursorOf(last)}` : null };
}

/** One page of a query, by its time-ordered ids. A cursor is a key, so every page costs the same. */
export async function newestFirst<Item extends { id: string }>(
  query: { $dynamic(): PromiseLike<Item[]> },
  id: Column,
  where: SQL | undefined,
  { limit, cursor }: PageRequest,
): Promise<Page<Item>> {
  const rows = await (query.$dynamic() as PgSelect)
    .where(and(where, cursor === undefined ? undefined : lt(id, cursor)))
    .orderBy(desc(id))
    .limit(limit + 1);
  return toPage(rows as Item[], limit, (item) => item.id);
}

export function mapPage<From, To>({ items, next_cursor }: Page<From>, convert: (item: From) => To): Page<To> {
  return { items: items.map(convert), next_cursor };
}
