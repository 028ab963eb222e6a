import type {
  AuthorityFacts,
  IncidentCode,
  LeaseFacts,
  RetryPolicy,
  SecretPurpose,
} from "@weave-outbox/core";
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
  traceparent: string | null;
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

/** A revision, as sending needs it. */
export interface ClaimedRevision extends FormatOptions {
  /** The view `weave.sending_terms` builds these objects, and must keep to their keys. */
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
  keepResponses: boolean;
  sendTraceparent: boolean;
  hasFailures: boolean;
  authority: AuthorityFacts;
}

/** A delivery that a claim parked, because its time was up. */
export interface GivenUp {
  subscription: SubscriptionKey;
  deliveryId: string;
  eventId: string;
  code: IncidentCode;
}

export interface Claim {
  leases: ClaimedLease[];
  revisions: ClaimedRevision[];
  givenUp: GivenUp[];
  /** When to ask again, for the orders where the database knows. */
  waitsMs: Map<ClaimOrder, number>;
}

interface ClaimRow extends ClaimedLease {
  turn: number;
  waitMs: number | null;
  parkedCode: IncidentCode | null;
  terms: ClaimedRevision | null;
}

export async function claimDeliveries(
  db: Database,
  orders: ClaimOrder[],
  { leaseMs, httpMs }: { leaseMs: number; httpMs: number },
): Promise<Claim> {
  const rows = await db.call<ClaimRow>(
    "claim",
    `select turn, wait_ms as "waitMs", delivery_id as "deliveryId", event_id as "eventId", parked_code as "parkedCode",
            token, revision_id as "revisionId", terms, attempts, dropped_attempts as "droppedAttempts",
            granted_attempts as "grantedAttempts", last_outcome as "lastOutcome", give_up_in_ms as "giveUpInMs",
            ordered, event_type as "eventType", emitted_at_ms as "emittedAtMs",
            resource_id as "resourceId", project_wide as "projectWide", traceparent, data, bytes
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
  const claim: Claim = { leases: [], revisions: [], givenUp: [], waitsMs: new Map() };
  for (const row of rows) {
    const order = orders[row.turn - 1] as ClaimOrder;
    if (row.waitMs !== null) claim.waitsMs.set(order, row.waitMs);
    if (row.terms) claim.revisions.push(row.terms);
    if (row.token) claim.leases.push(row);
    if (row.parkedCode) {
      const { deliveryId, eventId, parkedCode: code } = row;
      claim.givenUp.push({ subscription: order.subscription, deliveryId, eventId, code });
    }
  }
  return claim;
}
