import type { OutputOf } from "@weave-outbox/core";
import {
  applyRemedy,
  type DeliveryFilter,
  findCandidateIds,
  type Remedy,
  type TenantScope,
  type Transaction,
} from "@weave-outbox/store";
import type { Call } from "../call.ts";

export type BulkResult = OutputOf<"retryDeliveries">;

/** What to do with one batch: the deliveries for each remedy, and a reason for each one left alone. */
export interface Plan {
  remedies: Partial<Record<Remedy, string[]>>;
  skipped: string[];
  /** Incidents to close afterwards, since a replay has taken their place. */
  replaced?: string[];
}

export const batchSize = 2_000;
const workPerRequestMs = 2_000;

/** Works through the deliveries that match, oldest first, one short transaction a batch. */
export async function workThrough(
  call: Call<TenantScope, { dry_run: boolean; cursor?: string }>,
  action: string,
  filter: DeliveryFilter,
  planFor: (tx: Transaction, candidateIds: string[]) => Promise<Plan>,
): Promise<BulkResult> {
  const { dry_run, cursor, ...asked } = call.input;
  const { tenantId } = call.scope;
  const result: BulkResult = { processed: 0, skipped: {}, next_cursor: cursor ?? null };
  const stopAt = performance.now() + workPerRequestMs;
  do {
    await call.transact(async (tx) => {
      const page = { limit: batchSize, cursor: result.next_cursor ?? undefined };
      const { items, next_cursor } = await findCandidateIds(tx, call.scope, filter, page);
      const { remedies, skipped, replaced = [] } = await planFor(tx, items);
      let processed = 0;
      for (const [remedy, ids] of Object.entries(remedies)) {
        processed += dry_run ? ids.length : await applyRemedy(tx, tenantId, remedy as Remedy, ids);
      }
      if (!dry_run) await applyRemedy(tx, tenantId, "close", replaced);
      if (!dry_run && processed > 0) {
        const span = { first_delivery_id: items[0], last_delivery_id: items.at(-1) };
        await call.audit(tx, action, null, {
          ...asked,
          ...(call.reference && { subscription: call.reference }),
          ...span,
          processed,
        });
      }
      for (const reason of skipped) result.skipped[reason] = (result.skipped[reason] ?? 0) + 1;
      result.processed += processed;
      result.next_cursor = next_cursor;
    });
    if (!dry_run) call.services.wake();
  } while (result.next_cursor !== null && performance.now() < stopAt);
  return result;
}
