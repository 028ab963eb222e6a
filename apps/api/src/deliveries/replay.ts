import { Problem } from "@weave-outbox/core";
import {
  addDeliveries,
  applyRemedy,
  authorityOf,
  findCandidateIds,
  findMatchingEventIds,
  holdSubscription,
  type ReplayStanding,
  type ReplayTarget,
  type Revision,
  replayStandings,
  resourceNamesOf,
  revisionIds,
  type Transaction,
} from "@weave-outbox/store";
import type { CallTo, Handlers } from "../call.ts";
import { currentInPath, requireEnabled, requireReadAuthority } from "../subscriptions/revision-access.ts";
import { type BulkAction, type Plan, workThrough } from "./batches.ts";
import { reasonNotToSend } from "./refusals.ts";

type Replay = CallTo<"replaySubscription">;

/** A backfill exports events that were never meant for this receiver, so it takes what subscribing to them takes. */
function requireBackfillAuthority(call: Replay, current: Revision): void {
  if (call.caller.portalLink) {
    throw new Problem(
      "WV-FORBIDDEN",
      "A portal link can replay only the events that its subscription matched when they were emitted.",
    );
  }
  call.require("subscription.manage", resourceNamesOf(current));
  requireReadAuthority(call, current, current.event_types);
}

async function revisionToReplayTo(call: Replay, tx: Transaction, asOf: Date): Promise<Revision> {
  const { include_unmatched } = call.input;
  const current = await currentInPath(call, tx, "delivery.retry");
  if (include_unmatched) requireBackfillAuthority(call, current);
  requireEnabled(current);
  // In these two cases, which events are sent depends on the revision.
  if ((include_unmatched || current.kind === "reviewed") && current.created_at > asOf) {
    throw new Problem(
      "WV-DELIVERY-STATE",
      "The subscription has been edited since this replay was counted. Start the replay again.",
    );
  }
  return current;
}

function reasonToSkip(event: ReplayStanding, includeDelivered: boolean): string | null {
  const { current_status: status } = event;
  if (event.delivered && !includeDelivered) return "already_delivered";
  if (event.leased || (status && status !== "incident" && status !== "delivered")) return "already_queued";
  return event.changed ? "changed_since" : null;
}

async function plan(
  call: Replay,
  tx: Transaction,
  target: ReplayTarget,
  ids: string[],
  asOf: Date,
): Promise<Plan> {
  const { tenantId } = call.scope;
  const { include_delivered, include_unmatched } = call.input;
  const { id: revisionId } = await revisionToReplayTo(call, tx, asOf);
  const facts = await authorityOf(tx, tenantId, revisionId);
  const kind = include_unmatched ? "events" : "deliveries";
  const events = await replayStandings(tx, target, { revisionId, asOf }, kind, ids);
  const skipped: string[] = [];
  const toRetry: string[] = [];
  const toResend: string[] = [];
  const toAdd: ReplayStanding[] = [];
  for (const event of events) {
    const reason = reasonToSkip(event, include_delivered) ?? reasonNotToSend(facts, event.event_type);
    if (reason) skipped.push(reason);
    else if (event.current_id === null) toAdd.push(event);
    else (event.current_status === "incident" ? toRetry : toResend).push(event.current_id);
  }
  return {
    count: events.length - skipped.length,
    skipped,
    // Retries go first, so that the other two find them in the queue and keep them in order.
    apply: async () =>
      (await applyRemedy(tx, tenantId, "retry", toRetry)) +
      (await applyRemedy(tx, tenantId, "resendInOrder", toResend)) +
      (await addDeliveries(tx, target, toAdd)),
  };
}

type Walk = Pick<BulkAction, "over" | "candidates">;

function storedEvents({ input: { event_id, since, until } }: Replay, target: ReplayTarget): Walk {
  return {
    over: "event",
    candidates: (tx, page, asOf) =>
      findMatchingEventIds(
        tx,
        target,
        { event_id, since, until: until && until < asOf ? until : asOf },
        page,
      ),
  };
}

function matchedEvents({ scope, input: { event_id, since, until } }: Replay, name: string): Walk {
  return {
    over: "delivery",
    async candidates(tx, page, unchangedSince) {
      const ids = await revisionIds(tx, scope, { resources: null, name });
      return findCandidateIds(tx, scope, { revisionIds: ids, event_id, since, until, unchangedSince }, page);
    },
  };
}

export const replayHandlers = {
  async replaySubscription(call) {
    const { name, subscription_id } = await call.transact((tx) => currentInPath(call, tx, "delivery.retry"));
    const target = { scope: call.scope, subscriptionId: subscription_id };
    return workThrough(call, {
      auditedAs: "subscription.replay",
      ...(call.input.include_unmatched ? storedEvents(call, target) : matchedEvents(call, name)),
      hold: (tx) => holdSubscription(tx, target),
      plan: (tx, ids, asOf) => plan(call, tx, target, ids, asOf),
    });
  },
} satisfies Partial<Handlers>;
