import type { OutputOf } from "@weave-outbox/core";
import type { Transaction } from "../database.ts";
import type { Page, PageRequest } from "../paging.ts";
import { placed } from "../search/reach.ts";
import { run } from "../statements.ts";
import { type EventFilter, findEvents } from "./find-events.ts";

export type EventSummary = Omit<OutputOf<"readEvent">, "data" | "emitted_at"> & { emitted_at: Date };
export type StoredEvent = EventSummary & { data: string };

const maxPageBytes = 4 * 2 ** 20;

async function read<Event extends EventSummary>(
  tx: Transaction,
  tenantId: string,
  ids: string[],
  moreColumns = "",
): Promise<Event[]> {
  if (ids.length === 0) return [];
  const rows = await run<Event>(
    tx,
    `select e.id, e.environment_id, e.type, e.idempotency_key, e.ordering_key, e.emitted_at, e.unmatched,
            coalesce(e.tags, '{}') as tags, (
              select coalesce(json_agg(delivery order by id), '[]')
              from (
                select id, subscription_name, status, closed_at from weave.delivery_states d
                where (d.tenant_id, d.event_id) = ($1, e.id)
                limit 10
              ) delivery
            ) as deliveries ${moreColumns}
     from unnest($2::uuid[]) as wanted (id)
     cross join lateral (select * from weave.events where (tenant_id, id) = ($1, wanted.id) limit 1) e
     where e.resource_id is null
     order by e.id desc`,
    [tenantId, ids],
  );
  return placed(tx, rows);
}

/** Those of these that are application events, newest first and without their data. */
export function summarizeEvents(tx: Transaction, tenantId: string, ids: string[]): Promise<EventSummary[]> {
  return read(tx, tenantId, ids);
}

export function readEvents(tx: Transaction, tenantId: string, ids: string[]): Promise<StoredEvent[]> {
  return read(tx, tenantId, ids, ", e.data");
}

/** A page ends early once it holds about 4 MiB of data. */
export async function listEvents(
  tx: Transaction,
  filter: EventFilter,
  page: PageRequest,
): Promise<Page<StoredEvent>> {
  const { items, next_cursor } = await findEvents(tx, filter, page);
  const ids: string[] = [];
  let total = 0;
  for (const { id, bytes } of items) {
    if (total < maxPageBytes) ids.push(id);
    total += bytes;
  }
  return {
    items: await readEvents(tx, filter.tenantId, ids),
    next_cursor: ids.length < items.length ? (ids.at(-1) ?? null) : next_cursor,
  };
}
