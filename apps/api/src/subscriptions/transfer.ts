import { can, type OutputOf, Problem } from "@weave-outbox/core";
import {
  activeRevisionsOf,
  authorityOf,
  lockProjects,
  type Revision,
  resourceNamesOf,
  retryingLocks,
  scopeOf,
} from "@weave-outbox/store";
import type { CallTo, Handlers } from "../call.ts";
import { mergeEdit } from "./merge-edit.ts";
import { planOne } from "./save.ts";
import { writePlans } from "./write-plans.ts";

/** Returns why not, if it is refused. */
async function transferOne(call: CallTo<"transferSubscriptions">, owned: Revision): Promise<string | null> {
  const { id, tenant_id, project_id, kind, revision } = owned;
  if (kind === "url") return "It belongs to its environment, not to a person.";
  try {
    return await retryingLocks(call.services.db, tenant_id, async (tx) => {
      await lockProjects(tx, tenant_id, [project_id]);
      const request = mergeEdit(call, owned, { if_revision: revision });
      const plan = await planOne(call, tx, scopeOf(owned), request, { portal: false, enables: false });
      if (!plan.previous?.enabled) return "It was disabled meanwhile.";
      if (plan.revision.principal_id === owned.principal_id)
        return "It would stay with the same group. Transfer it as someone who is not in that group.";
      if ((await authorityOf(tx, tenant_id, id))?.permission !== "intact") {
        return "Its binding was revoked. Save it again if it should send.";
      }
      if (!call.input.dry_run) await writePlans(call, tx, [plan]);
      return null;
    });
  } catch (error) {
    if (error instanceof Problem) return error.message;
    throw error;
  }
}

export const transferHandlers = {
  async transferSubscriptions(call) {
    const { from_principal_id } = call.input;
    if (from_principal_id === call.caller.principalId) {
      throw new Problem(
        "WV-VALIDATION",
        "You cannot transfer subscriptions from yourself, because the caller becomes their owner. Make this request as the new owner.",
        "/from_principal_id",
      );
    }
    const owned = await call.transact((tx) => activeRevisionsOf(tx, call.scope.tenantId, from_principal_id));
    const managed = owned.filter((one) =>
      can(call.caller.grants, "subscription.manage", scopeOf(one), resourceNamesOf(one)),
    );
    const skipped: OutputOf<"transferSubscriptions">["skipped"] = [];
    for (const revision of managed) {
      const error = await transferOne(call, revision);
      if (error) skipped.push({ id: revision.id, name: revision.name, error });
    }
    return { transferred: managed.length - skipped.length, skipped };
  },
} satisfies Partial<Handlers>;
