import type { AuthorityFacts, ParsedInputOf } from "@weave-outbox/core";
import {
  applyRemedy,
  authoritiesOf,
  type DeliveryFilter,
  findCandidateIds,
  findStandings,
  holdDeliveries,
  type Standing,
  type TenantScope,
} from "@weave-outbox/store";
import type { Call, Handlers } from "../call.ts";
import { type BulkResult, workThrough } from "./batches.ts";
import { narrowedFilter } from "./filter.ts";
import { reasonNotToSend } from "./refusals.ts";

type Request = ParsedInputOf<"retryDeliveries"> & { include_waiting?: boolean };

/** What each remedy adds to the caller's filter, or null if nothing that the filter selects could suit it. */
const suiting = {
  retry: ({ closed = false }) => ({ closed }),
  hasten: ({ status = "retry" }) => (status === "retry" || status === "pending" ? { status } : null),
  close({ status, closed, include_waiting }) {
    if (closed) return null;
    const wantsQueued = status ? status !== "incident" : include_waiting;
    return wantsQueued ? { unfinished: true } : { closed: false };
  },
} satisfies Record<string, (request: Request) => DeliveryFilter | null>;

function reasonToSkip(delivery: Standing, authorities: Map<string, AuthorityFacts>): string | null {
  if (delivery.replaced_by) return "replaced";
  if (delivery.blocked_by) return "blocked";
  return reasonNotToSend(authorities.get(delivery.revision_to_use), delivery.event_type);
}

async function fixAll(call: Call<TenantScope, Request>, remedy: keyof typeof suiting): Promise<BulkResult> {
  const { scope } = call;
  const asked = await call.transact((tx) => narrowedFilter(call, tx, "delivery.retry"));
  const filter = { ...asked, ...(suiting[remedy](call.input) ?? { revisionIds: [] }) };
  return workThrough(call, {
    auditedAs: `delivery.bulk_${remedy}`,
    over: "delivery",
    candidates: (tx, page, asOf) => findCandidateIds(tx, scope, { ...filter, unchangedSince: asOf }, page),
    hold: (tx, candidateIds) => holdDeliveries(tx, scope.tenantId, candidateIds),
    async plan(tx, candidateIds, asOf) {
      const deliveries = await findStandings(tx, scope, { ...filter, unchangedSince: asOf }, candidateIds);
      const revisionIds = deliveries.map(({ revision_to_use }) => revision_to_use);
      const authorities = remedy === "close" ? null : await authoritiesOf(tx, scope.tenantId, revisionIds);
      const ids: string[] = [];
      const skipped: string[] = [];
      for (const delivery of deliveries) {
        const reason = authorities && reasonToSkip(delivery, authorities);
        if (reason) skipped.push(reason);
        else ids.push(delivery.id);
      }
      return { count: ids.length, skipped, apply: () => applyRemedy(tx, scope.tenantId, remedy, ids) };
    },
  });
}

export const bulkDeliveryHandlers = {
  retryDeliveries: (call) => fixAll(call, "retry"),
  retryTenantDeliveries: (call) => fixAll(call, "retry"),
  hastenDeliveries: (call) => fixAll(call, "hasten"),
  hastenTenantDeliveries: (call) => fixAll(call, "hasten"),
  closeDeliveries: (call) => fixAll(call, "close"),
  closeTenantDeliveries: (call) => fixAll(call, "close"),
} satisfies Partial<Handlers>;
