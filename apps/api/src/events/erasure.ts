import { eraseEvents, findEvents, mapPage } from "@weave-outbox/store";
import type { CallTo, Handlers } from "../call.ts";
import { type BulkResult, workThrough } from "../deliveries/batches.ts";

/** Each batch holds its subscriptions' locks, and an event may have many deliveries. */
const batchSize = 200;

function eraseByTag(call: CallTo<"eraseTenantEvents">): Promise<BulkResult> {
  const { tenantId, environmentId } = call.scope;
  const tagged = { tenantId, environmentIds: environmentId ? [environmentId] : null, tags: [call.input.tag] };
  return workThrough(call, {
    auditedAs: "event.erase_by_tag",
    // The tag often names the person whose data is being erased.
    unaudited: ["tag"],
    over: "event",
    async candidates(tx, { cursor }, asOf) {
      // The start is cut to a millisecond, and an event that came just before it must not be missed.
      const until = new Date(asOf.getTime() + 1);
      return mapPage(
        await findEvents(tx, { ...tagged, until }, { limit: batchSize, cursor }, "asc"),
        ({ id }) => id,
      );
    },
    // The erasure takes its own locks.
    hold: async () => {},
    plan: async (tx, ids) => ({
      count: ids.length,
      skipped: [],
      apply: () => eraseEvents(tx, tenantId, ids),
    }),
  });
}

export const erasureHandlers = {
  eraseEvents: eraseByTag,
  eraseTenantEvents: eraseByTag,
} satisfies Partial<Handlers>;
