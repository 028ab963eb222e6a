import { type Change, changeEventId, type ParsedInputOf, Problem } from "@weave-outbox/core";
import { desc, eq, lt } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { type Page, type PageRequest, toPage } from "../paging.ts";
import { runTransitions } from "../schema/index.ts";
import { type EnvironmentScope, scopeKeys, within } from "../scoping.ts";
import { lockRecord, only } from "../statements.ts";
import { announce, type Recorded } from "./changes.ts";

type Transition = typeof runTransitions.$inferSelect;

export async function recordTransition(
  tx: Transaction,
  scope: EnvironmentScope,
  runId: string,
  { status, sequence }: ParsedInputOf<"recordTransition">,
): Promise<Recorded<Transition>> {
  await lockRecord(tx, scope.environmentId, runId);
  const numbered = sequence === undefined ? undefined : eq(runTransitions.sequence, sequence);
  const [known] = await tx
    .select()
    .from(runTransitions)
    .where(within(runTransitions, scope, eq(runTransitions.run_id, runId), numbered))
    .orderBy(desc(runTransitions.sequence))
    .limit(1);
  if (known?.status === status) return { record: known };
  if (known && numbered) {
    const message = `Transition ${sequence} of this run is already ${known.status}. Give a new status a new sequence.`;
    throw new Problem("WV-IDEMPOTENCY-CONFLICT", message, "/sequence");
  }
  const next = { status, sequence: sequence ?? (known?.sequence ?? 0) + 1 };
  const change: Change = { type: "run.transition", scopeId: scope.environmentId, resourceId: runId, ...next };
  const values = { ...scopeKeys(scope), ...next, run_id: runId, event_id: changeEventId(change) };
  return announce(tx, scope, only(await tx.insert(runTransitions).values(values).returning()), change);
}

export async function listTransitions(
  tx: Transaction,
  scope: EnvironmentScope,
  runId: string,
  { limit, cursor }: PageRequest,
): Promise<Page<Transition>> {
  const before = cursor === undefined ? undefined : lt(runTransitions.sequence, Number(cursor));
  const rows = await tx
    .select()
    .from(runTransitions)
    .where(within(runTransitions, scope, eq(runTransitions.run_id, runId), before))
    .orderBy(desc(runTransitions.sequence))
    .limit(limit + 1);
  return toPage(rows, limit, (row) => row.sequence);
}
