import type { Database, Transaction } from "../database.ts";
import type { TenantScope } from "../scoping.ts";
import { only, run } from "../statements.ts";
import { binaryTextArray } from "./binary-text-array.ts";

export interface NewEvent {
  scope: TenantScope;
  type: string;
  data: string;
  idempotencyKey?: string | null;
  orderingKey?: string | null;
  tags?: string[] | null;
  traceparent?: string | null;
}

export interface AppendedEvent {
  id: string;
  deliveries: number;
  /** For Database.notify, once the transaction has committed. */
  hint: string[];
}

export interface CommittedEvents {
  events: Omit<AppendedEvent, "hint">[];
  /** For Database.notify, if the commit could not wake the dispatchers itself. */
  unsentHints: string[];
}

/** Commits events of one tenant, with their deliveries, all or none. */
export async function commitEvents(
  db: Database,
  tenantId: string,
  events: NewEvent[],
): Promise<CommittedEvents> {
  const rows = await db.call<CommittedEvents>(
    "commit_events",
    `select events, unsent_hints as "unsentHints" from weave.commit_events($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
    [
      tenantId,
      events.map(({ scope }) => scope.projectId),
      events.map(({ scope }) => scope.environmentId),
      events.map(({ type }) => type),
      binaryTextArray(events.map(({ data }) => data)),
      events.map(({ idempotencyKey }) => idempotencyKey),
      events.map(({ orderingKey }) => orderingKey),
      events.map(({ tags }) => tags && JSON.stringify(tags)),
      events.map(({ traceparent }) => traceparent),
    ],
  );
  return only(rows);
}

/** Appends one of Weave's own events to the transaction that makes its change. */
export async function appendEvent(
  tx: Transaction,
  { scope, type, data, tags }: NewEvent,
  { id, resourceId, onlySubscriptionId }: { id?: string; resourceId?: string; onlySubscriptionId?: string },
): Promise<AppendedEvent> {
  return only(
    await run<AppendedEvent>(
      tx,
      "select * from weave.append_events($1, $2, $3, $4, $5, null, null, $6, $7, $8, $9)",
      [
        scope.tenantId,
        ...[scope.projectId, scope.environmentId, type, data, id, resourceId].map((value) => [value]),
        onlySubscriptionId,
        [tags && JSON.stringify(tags)],
      ],
    ),
  );
}
