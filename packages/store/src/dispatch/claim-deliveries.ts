import type { AuthorityFacts, LeaseFacts, RetryPolicy, SecretPurpose } from "@weave-outbox/core";
import type { FormatName, FormatOptions } from "@weave-outbox/core/wire";
import type { Database } from "../database.ts";
import { column, scopeColumns } from "./columns.ts";
import type { SubscriptionKey } from "./subscription-key.ts";

export interface ClaimOrder {
  subscription: SubscriptionKey;
  wanted: number;
  /** Resuming after the last delivery taken skips the dead rows before it. */
  after: string | null;
  byteCeiling: number;
}

export interface Lease extends LeaseFacts {
  deliveryId: string;
  /** Fences the settlement, and becomes the attempt's id. */
  token: string;
  ordered: boolean;
}

export interface ClaimedLease extends Lease {
  revisionId: string;
  eventId: string;
  eventType: string;
  emittedAtMs: number;
  resourceId: string | null;
  projectWide: boolean;
  data: string;
  /** The size of the data in UTF-8. */
  bytes: number;
}

export interface SealedSecret {
  id: string;
  purpose: SecretPurpose;
  keyId: string;
  ciphertext: string;
}

/** A subscription revision, as sending needs it. */
export interface ClaimedRevision extends FormatOptions {
  /** The subscription revision's id. The view `weave.revisions` builds these objects, and must keep to their keys. */
  id: string;
  kind: "url" | "reviewed";
  /** Null unless there is a handle to grant. */
  scopeName: string | null;
  baseUrl: string;
  /** Null by URL. */
  allowedDestinations: string[] | null;
  path: string;
  handle: string | null;
  /** Oldest first; none on a reviewed connection. */
  storedSecrets: SealedSecret[];
  hasAuth: boolean;
  hasTls: boolean;
  format: FormatName;
  statuses: number[] | null;
  retry: RetryPolicy;
  timeoutSeconds: number | null;
  hasFailures: boolean;
  authority: AuthorityFacts;
}

export interface Claim {
  leases: ClaimedLease[];
  revisions: ClaimedRevision[];
  /** For each subscription under flow control, when to ask again; null if it has nothing more to give. */
  waits: Record<string, number | null> | null;
}

export async function claimDeliveries(
  db: Database,
  orders: ClaimOrder[],
  { leaseMs, httpMs }: { leaseMs: number; httpMs: number },
): Promise<Claim> {
  const leases = await db.query<ClaimedLease & { report: Omit<Claim, "leases"> }>(
    `select delivery_id as "deliveryId", revision_id as "revisionId", token, attempts,
            granted_attempts as "grantedAttempts", last_outcome as "lastOutcome", give_up_in_ms as "giveUpInMs",
            ordered, event_id as "eventId", event_type as "eventType", emitted_at_ms as "emittedAtMs",
            resource_id as "resourceId", project_wide as "projectWide", data, bytes, report
     from weave.claim($1, $2, $3, $4, $5, $6, $7, $8)`,
    [
      ...scopeColumns(orders, (order) => order.subscription),
      column(orders, (order) => order.subscription.subscriptionId),
      column(orders, (order) => order.wanted),
      column(orders, (order) => order.after),
      column(orders, (order) => order.byteCeiling),
      leaseMs,
      httpMs,
    ],
  );
  // There is no report while all sending is paused.
  return { leases, revisions: [], waits: null, ...leases.pop()?.report };
}
