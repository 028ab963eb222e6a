import { type BulkCursor, formatBulkCursor, type OutputOf, Problem } from "@weave-outbox/core";
import {
  databaseTime,
  type Page,
  type PageRequest,
  type TenantScope,
  type Transaction,
} from "@weave-outbox/store";
import type { Answer, Call } from "../call.ts";

export type BulkResult = Answer<OutputOf<"retryDeliveries">>;

interface BulkInput {
  dry_run: boolean;
  as_of?: Date;
  cursor?: BulkCursor;
}

export interface BulkAction {
  auditedAs: string;
  /** Fields of the request that the audit trail must not keep. */
  unaudited?: string[];
  /** What the candidates are ids of. */
  over: "delivery" | "event";
  /** The next ids that may need it, oldest first. */
  candidates(tx: Transaction, page: PageRequest, asOf: Date): Promise<Page<string>>;
  /** Keeps others from changing what a plan rests on. A dry run does without. */
  hold(tx: Transaction, candidateIds: string[]): Promise<void>;
  plan(tx: Transaction, candidateIds: string[], asOf: Date): Promise<Plan>;
}

export interface Plan {
  count: number;
  /** A reason for each one that matched and is left alone. */
  skipped: string[];
  /** Returns how many it changed. */
  apply(): Promise<number>;
}

const batchSize = 2_000;
const workPerRequestMs = 2_000;

async function startOf(call: Call<TenantScope, BulkInput>): Promise<Date> {
  const { as_of, cursor } = call.input;
  const now = await call.transact(databaseTime);
  if (as_of && as_of > now) {
    throw new Problem(
      "WV-VALIDATION",
      "as_of is in the future. Send the one that the dry run returned.",
      "/as_of",
    );
  }
  return cursor?.asOf ?? as_of ?? now;
}

/** Works through what matched when the run began, oldest first, one short transaction a batch. */
export async function workThrough(
  call: Call<TenantScope, BulkInput>,
  action: BulkAction,
): Promise<BulkResult> {
  const { dry_run, cursor, ...fields } = call.input;
  const asked = Object.fromEntries(
    Object.entries(fields).filter(([name]) => !action.unaudited?.includes(name)),
  );
  const asOf = await startOf(call);
  const skipped: Record<string, number> = {};
  let processed = 0;
  let after = cursor?.after;
  const stopAt = performance.now() + workPerRequestMs;
  do {
    await call.transact(async (tx) => {
      const { items, next_cursor } = await action.candidates(tx, { limit: batchSize, cursor: after }, asOf);
      if (!dry_run) await action.hold(tx, items);
      const plan = await action.plan(tx, items, asOf);
      const changed = dry_run ? plan.count : await plan.apply();
      if (!dry_run && changed > 0) {
        await call.audit(tx, action.auditedAs, null, {
          ...asked,
          ...(call.reference && { subscription: call.reference }),
          as_of: asOf,
          [`first_${action.over}_id`]: items[0],
          [`last_${action.over}_id`]: items.at(-1),
          processed: changed,
        });
      }
      for (const reason of plan.skipped) skipped[reason] = (skipped[reason] ?? 0) + 1;
      if (changed < plan.count) skipped.changed_since = (skipped.changed_since ?? 0) + plan.count - changed;
      processed += changed;
      after = next_cursor ?? undefined;
    });
    if (!dry_run) call.services.wake();
  } while (after && performance.now() < stopAt);
  return { processed, skipped, as_of: asOf, next_cursor: after ? formatBulkCursor({ after, asOf }) : null };
}
