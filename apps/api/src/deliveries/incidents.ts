import { authoritiesOf, findDeliveries } from "@weave-outbox/store";
import type { CallTo, Handlers } from "../call.ts";
import { type BulkResult, batchSize, workThrough } from "./batches.ts";
import { narrowedFilter } from "./filter.ts";
import { reasonNotToSend } from "./refusals.ts";

async function mendIncidents(
  call: CallTo<"retryTenantDeliveries">,
  remedy: "retry" | "close",
): Promise<BulkResult> {
  const filter = {
    ...(await call.transact((tx) => narrowedFilter(call, tx, "delivery.retry"))),
    closed: false,
  };
  return workThrough(call, `delivery.bulk_${remedy}`, filter, async (tx, candidateIds) => {
    const { items: incidents } = await findDeliveries(
      tx,
      call.scope,
      { ...filter, ids: candidateIds },
      { limit: batchSize },
    );
    const authorities = await authoritiesOf(
      tx,
      call.scope.tenantId,
      incidents.map(({ subscription_id }) => subscription_id),
    );
    const ids: string[] = [];
    const skipped: string[] = [];
    for (const { id, subscription_id, event_type } of incidents) {
      const reason = remedy === "retry" && reasonNotToSend(authorities.get(subscription_id), event_type);
      if (reason) skipped.push(reason);
      else ids.push(id);
    }
    return { remedies: { [remedy]: ids }, skipped };
  });
}

export const incidentHandlers = {
  retryDeliveries: (call) => mendIncidents(call, "retry"),
  retryTenantDeliveries: (call) => mendIncidents(call, "retry"),
  closeDeliveries: (call) => mendIncidents(call, "close"),
  closeTenantDeliveries: (call) => mendIncidents(call, "close"),
} satisfies Partial<Handlers>;
