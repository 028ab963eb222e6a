import { authoritiesOf, findDeliveries } from "@weave-outbox/store";
import type { CallTo, Handlers } from "../call.ts";
import { type BulkResult, batchSize, workThrough } from "./batches.ts";
import { narrowedFilter } from "./filter.ts";
import { reasonNotToSend } from "./refusals.ts";

const candidatesFor = {
  retry: { closed: false },
  hasten: { status: "retry" },
  close: { closed: false },
} as const;

async function mendAll(
  call: CallTo<"retryTenantDeliveries">,
  remedy: keyof typeof candidatesFor,
): Promise<BulkResult> {
  const filter = {
    ...(await call.transact((tx) => narrowedFilter(call, tx, "delivery.retry"))),
    ...candidatesFor[remedy],
  };
  return workThrough(call, `delivery.bulk_${remedy}`, filter, async (tx, candidateIds) => {
    const { items: deliveries } = await findDeliveries(
      tx,
      call.scope,
      { ...filter, ids: candidateIds },
      { limit: batchSize },
    );
    const authorities = await authoritiesOf(
      tx,
      call.scope.tenantId,
      deliveries.map(({ revision_to_use }) => revision_to_use),
    );
    const ids: string[] = [];
    const skipped: string[] = [];
    for (const { id, revision_to_use, event_type, blocked_by } of deliveries) {
      const refusal = remedy !== "close" && reasonNotToSend(authorities.get(revision_to_use), event_type);
      const reason = blocked_by ? "blocked" : refusal;
      if (reason) skipped.push(reason);
      else ids.push(id);
    }
    return { remedies: { [remedy]: ids }, skipped };
  });
}

export const bulkDeliveryHandlers = {
  retryDeliveries: (call) => mendAll(call, "retry"),
  retryTenantDeliveries: (call) => mendAll(call, "retry"),
  hastenDeliveries: (call) => mendAll(call, "hasten"),
  hastenTenantDeliveries: (call) => mendAll(call, "hasten"),
  closeDeliveries: (call) => mendAll(call, "close"),
  closeTenantDeliveries: (call) => mendAll(call, "close"),
} satisfies Partial<Handlers>;
