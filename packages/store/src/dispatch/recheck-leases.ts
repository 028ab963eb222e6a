import type { AuthorityFacts } from "@weave-outbox/core";
import type { Database } from "../database.ts";
import type { ClaimedLease } from "./claim-deliveries.ts";
import { column, scopeColumns } from "./columns.ts";
import type { SubscriptionKey } from "./subscription-key.ts";

export interface HeldLease {
  subscription: SubscriptionKey;
  lease: ClaimedLease;
}

/** Each lease's current authority, or null where the lease is no longer held. */
export async function recheckLeases(db: Database, held: HeldLease[]): Promise<(AuthorityFacts | null)[]> {
  const [row] = await db.call<{ lost_tokens: string[]; authorities: Record<string, AuthorityFacts | null> }>(
    "recheck",
    "select * from weave.recheck($1, $2, $3, $4, $5)",
    [
      ...scopeColumns(held, ({ subscription }) => subscription),
      column(held, ({ lease }) => lease.deliveryId),
      column(held, ({ lease }) => lease.token),
      column(held, ({ lease }) => lease.revisionId),
    ],
  );
  const lost = new Set(row?.lost_tokens);
  return held.map(({ lease }) =>
    lost.has(lease.token) ? null : (row?.authorities[lease.revisionId] ?? null),
  );
}
