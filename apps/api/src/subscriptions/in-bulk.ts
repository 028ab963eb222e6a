import { can, importEntry, type OutputOf, Problem } from "@weave-outbox/core";
import {
  activeSubscriptionsOf,
  authoritiesOf,
  type EnvironmentScope,
  resolveScope,
  resourceNamesOf,
  retryingLocks,
  type Subscription,
  scopeOf,
  type TakeFanOutLock,
  type Transaction,
} from "@weave-outbox/store";
import { createScope } from "../access/scopes.ts";
import type { Call, Handlers } from "../call.ts";
import { validate } from "../http/input.ts";
import { saveOnConnection } from "./reviewed-form.ts";
import { beginSave } from "./save-revision.ts";
import { afterSave } from "./subscriptions.ts";
import { saveByUrl } from "./url-form.ts";

type ImportResult = OutputOf<"importSubscriptions">["results"][number];
type BulkCall = Call<Call["scope"], { dry_run: boolean }>;

/** Thrown to roll a dry run back, so that it meets every check that the real one would. */
class DryRunEnd extends Error {}

/** Saves one subscription in a transaction of its own. Answers why not, if it is refused. */
async function trySave(
  call: BulkCall,
  save: (tx: Transaction, lock: TakeFanOutLock) => Promise<Subscription | null>,
): Promise<string | null> {
  try {
    const saved = await retryingLocks(call.services.db, call.scope.tenantId, async (tx, lock) => {
      const subscription = await save(tx, lock);
      if (call.input.dry_run) throw new DryRunEnd();
      return subscription;
    });
    if (saved) await afterSave(call, saved);
    return null;
  } catch (error) {
    if (error instanceof Problem) return error.message;
    if (error instanceof DryRunEnd) return null;
    throw error;
  }
}

async function ensureEnvironment(
  call: Call,
  tx: Transaction,
  names: { project: string; environment: string },
): Promise<EnvironmentScope> {
  const known = await resolveScope(tx, call.scope.tenantId, names);
  if (!known.projectId) call.require("project.manage");
  const project = {
    ...call.scope,
    projectId: known.projectId ?? (await createScope(call, tx, call.scope, names.project)).id,
  };
  if (!known.environmentId) call.require("environment.manage", [], project);
  return {
    ...project,
    environmentId: known.environmentId ?? (await createScope(call, tx, project, names.environment)).id,
  };
}

async function importOne(call: BulkCall, given: unknown): Promise<ImportResult> {
  let result: ImportResult["result"] = "failed";
  const error = await trySave(call, async (tx, lock) => {
    const entry = validate(importEntry, given);
    const save = await beginSave(call, tx, lock, await ensureEnvironment(call, tx, entry), entry.name);
    const { subscription } = await saveByUrl(save, entry, true);
    result =
      subscription === save.earlier.at(-1)
        ? "unchanged"
        : subscription.revision === 1
          ? "created"
          : "updated";
    return result === "unchanged" ? null : subscription;
  });
  return error ? { result: "failed", error } : { result };
}

function transferOne(call: BulkCall, owned: Subscription): Promise<string | null> {
  return trySave(call, async (tx, lock) => {
    const { id, binding_id, created_at, connection_id, signing_slot, path, ...options } = owned;
    const save = await beginSave(call, tx, lock, scopeOf(owned), owned.name);
    const current = save.earlier.at(-1);
    if (current?.id !== id || !current.active)
      throw new Problem("WV-VERSION-CONFLICT", "It was changed meanwhile.");
    if (signing_slot === null)
      throw new Problem("WV-CONNECTION", "It belongs to its environment, not to a person.");
    if ((await authoritiesOf(tx, owned.tenant_id, [id])).get(id)?.binding !== "intact") {
      throw new Problem("WV-CONNECTION", "Its binding was revoked. Save it again if it should send.");
    }
    return saveOnConnection(save, options, { connectionId: connection_id, signingSlot: signing_slot, path });
  });
}

export const bulkSubscriptionHandlers = {
  async importSubscriptions(call) {
    const results: ImportResult[] = [];
    for (const entry of call.input.subscriptions) results.push(await importOne(call, entry));
    return { results };
  },

  async transferSubscriptions(call) {
    const { from_principal_id } = call.input;
    if (from_principal_id === call.caller.principalId) {
      throw new Problem(
        "WV-VALIDATION",
        "The caller becomes the owner, so it cannot also be the one handing over.",
        "/from_principal_id",
      );
    }
    const owned = await call.transact((tx) =>
      activeSubscriptionsOf(tx, call.scope.tenantId, from_principal_id),
    );
    const managed = owned.filter((one) =>
      can(call.caller.grants, "subscription.manage", scopeOf(one), resourceNamesOf(one)),
    );
    const skipped: OutputOf<"transferSubscriptions">["skipped"] = [];
    for (const subscription of managed) {
      const error = await transferOne(call, subscription);
      if (error) skipped.push({ id: subscription.id, name: subscription.name, error });
    }
    return { transferred: managed.length - skipped.length, skipped };
  },
} satisfies Partial<Handlers>;
