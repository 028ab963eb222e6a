import { found, type OutputOf } from "@weave-outbox/core";
import { deleteScope, eraseEvent } from "@weave-outbox/store";
import type { Call, Handlers } from "../call.ts";

function remove(call: Call, kind: "project" | "environment"): Promise<OutputOf<"deleteProject">> {
  return call.transact(async (tx) => {
    const deleted = found(await deleteScope(tx, call.scope), kind);
    await call.audit(tx, `${kind}.delete`, deleted.id, { name: deleted.name });
    return deleted;
  });
}

export const deletionHandlers = {
  deleteProject: (call) => remove(call, "project"),
  deleteEnvironment: (call) => remove(call, "environment"),

  async eraseEvent(call) {
    const erased = await call.transact(async (tx) => {
      const { id, ...details } = found(await eraseEvent(tx, call.scope, call.idOf("event")), "event");
      await call.audit(tx, "event.erase", id, details);
      return { id, ...details };
    });
    // It may have been holding an ordering key.
    call.services.wake();
    return erased;
  },
} satisfies Partial<Handlers>;
