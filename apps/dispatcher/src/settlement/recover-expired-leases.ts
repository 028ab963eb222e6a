import { decide } from "@weave-outbox/core";
import { type Database, findExpiredLeases, type Settlement, settleLeases } from "@weave-outbox/store";

const perPass = 2_000;

/** Records ACK_UNKNOWN for leases that ran out. Returns those that this dispatcher, and not another, settled. */
export async function recoverExpiredLeases(db: Database): Promise<Settlement[]> {
  const end = { kind: "expired" } as const;
  const settlements = (await findExpiredLeases(db, perPass))
    // One order, so that two dispatchers recovering at once do not deadlock.
    .sort((a, b) => (a.deliveryId < b.deliveryId ? -1 : 1))
    .map((lease) => ({ subscription: lease, lease, end, transition: decide(lease, lease.retry, end, 0) }));
  if (settlements.length === 0) return [];
  const refused = await settleLeases(db, settlements);
  return settlements.filter(({ lease }) => !refused.has(lease.token));
}
