import { can, type OutputOf, Problem } from "@weave-outbox/core";
import { activeRevisionsOf, authorityOf, type Revision, resourceNamesOf, scopeOf } from "@weave-outbox/store";
import type { Handlers } from "../call.ts";
import { saveOnConnection } from "./reviewed-form.ts";
import { beginSave } from "./save-revision.ts";
import { type BulkCall, trySave } from "./try-save.ts";

function transferOne(call: BulkCall, owned: Revision): Promise<string | null> {
  return trySave(call, async (tx) => {
    const { id, binding_id, created_at, connection_id, signing_slot, path, ...options } = owned;
    const save = await beginSave(call, tx, scopeOf(owned), owned.name);
    const current = save.earlier.at(-1);
    if (current?.id !== id || !current.active)
      throw new Problem("WV-VERSION-CONFLICT", "It was changed meanwhile.");
    if (connection_id === null || signing_slot === null)
      throw new Problem("WV-CONNECTION", "It belongs to its environment, not to a person.");
    if ((await authorityOf(tx, owned.tenant_id, id))?.permission !== "intact") {
      throw new Problem("WV-CONNECTION", "Its binding was revoked. Save it again if it should send.");
    }
    return saveOnConnection(save, options, { connectionId: connection_id, signingSlot: signing_slot, path });
  });
}

export const transferHandlers = {
  async transferSubscriptions(call) {
    const { from_principal_id } = call.input;
    if (from_principal_id === call.caller.principalId) {
      throw new Problem(
        "WV-VALIDATION",
        "The caller becomes the owner, so it cannot also be the one handing over.",
        "/from_principal_id",
      );
    }
    const owned = await call.transact((tx) => activeRevisionsOf(tx, call.scope.tenantId, from_principal_id));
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
