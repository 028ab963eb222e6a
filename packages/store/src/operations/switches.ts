import { eq } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { tenants } from "../schema/index.ts";
import { only, run } from "../statements.ts";

export async function isDispatchPaused(tx: Transaction): Promise<boolean> {
  return only(
    await run<{ paused: boolean }>(tx, "select upper_inf(pauses) as paused from weave.dispatch_control"),
  ).paused;
}

export async function setDispatchPaused(tx: Transaction, paused: boolean): Promise<void> {
  await run(tx, "update weave.dispatch_control set pauses = weave.with_pause(pauses, $1)", [paused]);
}

export async function operationsEnvironment(tx: Transaction, tenantId: string): Promise<string | null> {
  return only(await tx.select().from(tenants).where(eq(tenants.id, tenantId))).operations_environment_id;
}

export async function setOperationsEnvironment(
  tx: Transaction,
  tenantId: string,
  environmentId: string | null,
): Promise<void> {
  await tx.update(tenants).set({ operations_environment_id: environmentId }).where(eq(tenants.id, tenantId));
}
