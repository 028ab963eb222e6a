// Each change locks its source record first. Appending its event then takes the project's fan-out lock.
import { type Change, changeData, changeEventId } from "@weave-outbox/core";
import type { Transaction } from "../database.ts";
import { appendEvent } from "../events/append-events.ts";
import type { TenantScope } from "../scoping.ts";

export type WithEvent<Row> = Row & { event_id: string };

/** A source record, and wake-up hints for its deliveries. There are none when the change was a replay. */
export interface Recorded<Row> {
  record: WithEvent<Row>;
  hint?: string[];
}

export function withEvent<Row>(row: Row, change: Change): WithEvent<Row> {
  return { ...row, event_id: changeEventId(change) };
}

/** Appends the change's event to the transaction that made it. */
export async function announce<Row>(
  tx: Transaction,
  scope: TenantScope,
  row: Row,
  change: Change,
): Promise<Recorded<Row>> {
  const record = withEvent(row, change);
  const event = { scope, type: change.type, data: changeData(change) };
  const { hint } = await appendEvent(tx, event, { id: record.event_id, resourceId: change.resourceId });
  return { record, hint };
}
