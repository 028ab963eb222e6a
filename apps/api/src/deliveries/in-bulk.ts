import { type AuthorityFacts, type OutputOf, Problem, sendingVerdict } from "@weave-outbox/core";
import {
  applyRemedy,
  authoritiesOf,
  type DeliveryFilter,
  findCandidateIds,
  findDeliveries,
  type Remedy,
  replayStandings,
  revisionIds,
  shareFanOutLock,
  type TenantScope,
  type Transaction,
} from "@weave-outbox/store";
import type { Call, CallTo, Handlers } from "../call.ts";
import { currentInPath } from "../subscriptions/revision-access.ts";
import { narrowedFilter } from "./deliveries.ts";

type Result = OutputOf<"retryDeliveries">;

/** What to do with one batch: the deliveries for each remedy, and a reason for each one left alone. */
interface Plan {
  remedies: Partial<Record<Remedy, string[]>>;
  skipped: string[];
  /** Incidents to close afterwards, since a replay has taken their place. */
  replaced?: string[];
}

const batchSize = 2_000;
const workPerRequestMs = 2_000;

/** Works through the deliveries that match, oldest first, one short transaction a batch. */
async function workThrough(
  call: Call<TenantScope, { dry_run: boolean; cursor?: string }>,
  action: string,
  filter: DeliveryFilter,
  planFor: (tx: Transaction, candidateIds: string[]) => Promise<Plan>,
): Promise<Result> {
  const { dry_run, cursor, ...asked } = call.input;
  const { tenantId } = call.scope;
  const result: Result = { processed: 0, skipped: {}, next_cursor: cursor ?? null };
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

function reasonNotToSend(facts: AuthorityFacts | undefined, eventType: string): string | null {
  if (facts?.binding !== "intact") return "binding_revoked";
  return sendingVerdict(facts, eventType) === "authorized" ? null : "authority_revoked";
}

async function mendIncidents(
  call: CallTo<"retryTenantDeliveries">,
  remedy: "retry" | "close",
): Promise<Result> {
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

async function replay(call: CallTo<"replaySubscription">): Promise<Result> {
  const { since, until, include_delivered } = call.input;
  const { tenantId } = call.scope;
  const subscriptionIds = await call.transact(async (tx) => {
    const { name } = await currentInPath(call, tx, "delivery.retry");
    return revisionIds(tx, call.scope, { resources: null, name });
  });
  return workThrough(
    call,
    "subscription.replay",
    { subscriptionIds, since, until },
    async (tx, deliveryIds) => {
      // Shared like an emitter's, so that the current revision stays current until the batch commits.
      await shareFanOutLock(tx, call.scope.projectId);
      const current = await currentInPath(call, tx, "delivery.retry");
      if (!current.active)
        throw new Problem("WV-DELIVERY-STATE", "This subscription is disabled. Save it again first.");
      const facts = (await authoritiesOf(tx, tenantId, [current.id])).get(current.id);
      const remedies = { redirect: [] as string[], retry: [] as string[], resend: [] as string[] };
      const skipped: string[] = [];
      const replaced: string[] = [];
      for (const event of await replayStandings(tx, tenantId, current.id, deliveryIds)) {
        const reason = reasonNotToSend(facts, event.event_type);
        if (!reason) replaced.push(...event.earlier_ids);
        if (reason) skipped.push(reason);
        else if (event.current_id === null) remedies.redirect.push(event.id);
        else if (event.current_status === "incident") remedies.retry.push(event.current_id);
        else if (event.current_status !== "delivered") skipped.push("already_queued");
        else if (include_delivered) remedies.resend.push(event.current_id);
        else skipped.push("already_delivered");
      }
      return { remedies, skipped, replaced };
    },
  );
}

export const bulkDeliveryHandlers = {
  retryDeliveries: (call) => mendIncidents(call, "retry"),
  retryTenantDeliveries: (call) => mendIncidents(call, "retry"),
  closeDeliveries: (call) => mendIncidents(call, "close"),
  closeTenantDeliveries: (call) => mendIncidents(call, "close"),
  replaySubscription: replay,
} satisfies Partial<Handlers>;
