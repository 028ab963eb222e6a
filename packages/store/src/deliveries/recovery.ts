import type { Transaction } from "../database.ts";
import { only, run } from "../statements.ts";

const functions = {
  retry: "retry_incidents",
  hasten: "hasten_deliveries",
  close: "close_deliveries",
  resend: "resend_deliveries",
  resendInOrder: "resend_in_order",
} as const;

export type Remedy = keyof typeof functions;

/** Applies a remedy to those deliveries that are in the right state for it, and returns how many were. */
export async function applyRemedy(
  tx: Transaction,
  tenantId: string,
  remedy: Remedy,
  deliveryIds: string[],
): Promise<number> {
  if (deliveryIds.length === 0) return 0;
  const text = `select count(*)::integer as changed from weave.${functions[remedy]}($1, $2)`;
  return only(await run<{ changed: number }>(tx, text, [tenantId, deliveryIds])).changed;
}

/** Until the transaction ends, nobody else parks these deliveries or applies a remedy to them. */
export async function holdDeliveries(
  tx: Transaction,
  tenantId: string,
  deliveryIds: string[],
): Promise<void> {
  await run(tx, "select from weave.lock_flows_of($1, $2)", [tenantId, deliveryIds]);
}

/** A whole millisecond, later than all that has happened so far, by the clock that stamps deliveries. */
export async function databaseTime(tx: Transaction): Promise<Date> {
  const text = "select date_trunc('milliseconds', clock_timestamp()) as now from pg_sleep(0.001)";
  return only(await run<{ now: Date }>(tx, text)).now;
}
