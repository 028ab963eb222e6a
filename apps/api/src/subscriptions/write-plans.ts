import { setTimeout as sleep } from "node:timers/promises";
import {
  type BacklogAction,
  type SubscriptionKey,
  scopeOf,
  subscriptionOf,
  type Transaction,
  treatBacklog,
  writeAudit,
  writeSaves,
} from "@weave-outbox/store";
import type { Call } from "../call.ts";
import type { Plan } from "./plan-save.ts";

/** Changing one of these cannot make a failing attempt succeed. */
const noFix = new Set([
  "description",
  "metadata",
  "event_types",
  "filter",
  "portal",
  "disable_after_days",
  "rate_limit_per_second",
  "ordered",
]);
const waitForBacklogMs = 2_000;

export async function writePlans(call: Call, tx: Transaction, plans: Plan[]): Promise<void> {
  await writeSaves(tx, plans);
  const records = plans.map(({ revision: saved }) => {
    const { name, revision, portal, changes } = saved;
    const details = { name, revision, ...(portal && { portal }), ...(changes.length > 0 && { changes }) };
    return call.auditRecord("subscription.save", saved.id, details, scopeOf(saved));
  });
  const disablings = plans
    .filter(({ disables }) => disables)
    .map(({ revision }) =>
      call.auditRecord("subscription.disable", revision.id, { name: revision.name }, scopeOf(revision)),
    );
  await writeAudit(tx, ...records, ...disablings);
}

/** After the commit: an edit may be the fix, so waiting retries need not wait on. */
export async function afterPlans(call: Call, plans: Plan[]): Promise<void> {
  const edits = plans.filter(({ previous }) => previous);
  if (edits.length === 0) return;
  const disabled = edits.filter(({ disables }) => disables).map(({ revision }) => subscriptionOf(revision));
  if (disabled.length > 0) await afterChange(call, disabled, "park");
  await afterChange(
    call,
    edits.filter(endsWaits).map(({ revision }) => subscriptionOf(revision)),
    "hasten",
  );
}

/** A fixed schedule has only so many attempts, so they are spent early only on a new address. */
function endsWaits({ revision: { changes, retry } }: Plan): boolean {
  return changes.some((field) => ("delays_seconds" in retry ? field === "url" : !noFix.has(field)));
}

/**
 * Treats the backlogs of subscriptions whose change has committed. A large one goes on after the response, and
 * what a failure here leaves undone, dispatchers do as each delivery falls due.
 */
export async function afterChange(
  { services }: Call,
  keys: SubscriptionKey[],
  ...actions: BacklogAction[]
): Promise<void> {
  const treat = async (): Promise<void> => {
    for (const key of keys) for (const action of actions) await treatBacklog(services.db, key, action);
  };
  const treated = treat()
    .catch(() => {})
    .then(() => services.wake());
  await Promise.race([treated, sleep(waitForBacklogMs, null, { ref: false })]);
}
