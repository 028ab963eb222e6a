import type { Settings } from "@weave-outbox/runtime";
import {
  type ClaimedLease,
  type ClaimedRevision,
  claimDeliveries,
  type Database,
  type GivenUp,
} from "@weave-outbox/store";
import type { Turn } from "./lane.ts";
import type { Scheduler, TurnYield } from "./scheduler.ts";

/** The leases of one revision in one turn. */
export interface Consignment {
  revision: ClaimedRevision;
  turn: Turn;
  leases: ClaimedLease[];
}

/** Claims the planned turns in one statement, and tells the scheduler what each of them got. */
export async function claimTurns(
  db: Database,
  scheduler: Scheduler,
  turns: Turn[],
  budgets: Settings["dispatch"],
): Promise<{ consignments: Consignment[]; givenUp: GivenUp[] }> {
  const nothing: TurnYield = { leases: 0, bytes: 0, lastDeliveryId: null, moreInMs: null };
  const { leases, revisions, givenUp, waitsMs } = await claimDeliveries(db, turns, budgets).catch((error) => {
    for (const turn of turns) scheduler.claimed(turn, nothing);
    throw error;
  });

  const bySubscription = new Map(
    turns.map((turn) => [turn.subscription.subscriptionId, { turn, got: { ...nothing } }]),
  );
  const byRevision = new Map<string, Consignment & { got: TurnYield }>();
  for (const revision of revisions) {
    const served = bySubscription.get(revision.authority.subscriptionId);
    if (served) byRevision.set(revision.id, { ...served, revision, leases: [] });
  }

  let totalBytes = 0;
  for (const lease of leases) {
    const consignment = byRevision.get(lease.revisionId);
    if (!consignment) continue;
    consignment.leases.push(lease);
    consignment.got.leases++;
    consignment.got.bytes += lease.bytes;
    consignment.got.lastDeliveryId = lease.deliveryId;
    totalBytes += lease.bytes;
  }

  for (const { turn, got } of bySubscription.values()) {
    const isFilled = got.leases === turn.wanted || totalBytes >= turn.byteCeiling;
    got.moreInMs = waitsMs.get(turn) ?? (isFilled ? 0 : null);
    scheduler.claimed(turn, got);
  }
  scheduler.claimEnded(leases.length);
  return { consignments: [...byRevision.values()], givenUp };
}
