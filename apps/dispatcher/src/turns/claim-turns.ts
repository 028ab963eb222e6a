import type { Settings } from "@weave-outbox/runtime";
import { type ClaimedLease, claimDeliveries, type Database, type Route } from "@weave-outbox/store";
import type { Turn } from "./lane.ts";
import type { Scheduler, TurnYield } from "./scheduler.ts";

/** The leases of one subscription revision in one turn. */
export interface Consignment {
  route: Route;
  turn: Turn;
  leases: ClaimedLease[];
}

/** Claims the planned turns in one statement, and tells the scheduler what each of them got. */
export async function claimTurns(
  db: Database,
  scheduler: Scheduler,
  turns: Turn[],
  budgets: Settings["dispatch"],
): Promise<Consignment[]> {
  const nothing: TurnYield = { leases: 0, bytes: 0, lastDeliveryId: null, moreInMs: null };
  const { leases, routes, waits } = await claimDeliveries(db, turns, budgets).catch((error) => {
    for (const turn of turns) scheduler.claimed(turn, nothing);
    throw error;
  });

  const byDestination = new Map(
    turns.map((turn) => [turn.destination.destinationId, { turn, got: { ...nothing } }]),
  );
  const byRoute = new Map<string, Consignment & { got: TurnYield }>();
  for (const route of routes) {
    const served = byDestination.get(route.authority.destinationId);
    if (served) byRoute.set(route.id, { ...served, route, leases: [] });
  }

  let totalBytes = 0;
  for (const lease of leases) {
    const consignment = byRoute.get(lease.subscriptionId);
    if (!consignment) continue;
    consignment.leases.push(lease);
    consignment.got.leases++;
    consignment.got.bytes += lease.bytes;
    consignment.got.lastDeliveryId = lease.deliveryId;
    totalBytes += lease.bytes;
  }

  for (const [destinationId, { turn, got }] of byDestination) {
    const wait = waits?.[destinationId];
    const isFilled = wait === undefined && got.leases === turn.wanted;
    got.moreInMs = wait ?? (isFilled || totalBytes >= turn.byteCeiling ? 0 : null);
    scheduler.claimed(turn, got);
  }
  scheduler.claimEnded(leases.length);
  return [...byRoute.values()];
}
