import { found, type OutputOf } from "@weave-outbox/core";
import {
  type EnvironmentScope,
  listBindings,
  mapPage,
  revokeBinding,
  type SourceBinding,
  type Transaction,
} from "@weave-outbox/store";
import type { Answer, Call, Handlers } from "../call.ts";

function shownBinding(binding: SourceBinding): Answer<OutputOf<"readSourceBinding">> {
  const { connection_id, revision_id, revoked_at } = binding;
  return {
    ...binding,
    connection_revision_id: connection_id,
    source_kind: "outbox-subscription",
    source_id: revision_id,
    revoked: revoked_at !== null,
  };
}

async function bindingInPath(call: Call<EnvironmentScope>, tx: Transaction): Promise<SourceBinding> {
  const query = { limit: 1, id: call.idOf("source binding") };
  return found(
    (await listBindings(tx, call.scope, call.resourcesWith("connection.manage"), query)).items[0],
    "source binding",
  );
}

export const bindingHandlers = {
  async listSourceBindings(call) {
    const resources = call.resourcesWith("connection.manage");
    return mapPage(
      await call.transact((tx) => listBindings(tx, call.scope, resources, call.input)),
      shownBinding,
    );
  },

  readSourceBinding: async (call) => shownBinding(await call.transact((tx) => bindingInPath(call, tx))),

  revokeSourceBinding: (call) =>
    call.transact(async (tx) => {
      const { id, revision_id } = await bindingInPath(call, tx);
      if (await revokeBinding(tx, call.scope, id))
        await call.audit(tx, "source_binding.revoke", id, { subscription_id: revision_id });
      return shownBinding(await bindingInPath(call, tx));
    }),
} satisfies Partial<Handlers>;
