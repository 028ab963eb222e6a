import {
  authorityOf,
  replayStandings,
  revisionIds,
  shareFanOutLock,
  type Transaction,
} from "@weave-outbox/store";
import type { CallTo, Handlers } from "../call.ts";
import { currentInPath, requireEnabled } from "../subscriptions/revision-access.ts";
import { type Plan, workThrough } from "./batches.ts";
import { reasonNotToSend } from "./refusals.ts";

async function planReplay(
  call: CallTo<"replaySubscription">,
  tx: Transaction,
  deliveryIds: string[],
): Promise<Plan> {
  const { tenantId, projectId } = call.scope;
  // Shared like an emitter's, so that the current revision stays current until the batch commits.
  await shareFanOutLock(tx, projectId);
  const current = await currentInPath(call, tx, "delivery.retry");
  requireEnabled(current);
  const facts = await authorityOf(tx, tenantId, current.id);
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
    else if (call.input.include_delivered) remedies.resend.push(event.current_id);
    else skipped.push("already_delivered");
  }
  return { remedies, skipped, replaced };
}

export const replayHandlers = {
  async replaySubscription(call) {
    const { since, until } = call.input;
    const ids = await call.transact(async (tx) => {
      const { name } = await currentInPath(call, tx, "delivery.retry");
      return revisionIds(tx, call.scope, { resources: null, name });
    });
    return workThrough(call, "subscription.replay", { revisionIds: ids, since, until }, (tx, deliveryIds) =>
      planReplay(call, tx, deliveryIds),
    );
  },
} satisfies Partial<Handlers>;
