import { found, idSchema, Problem } from "@weave-outbox/core";
import {
  activate,
  findActivation,
  findDefinition,
  listActivations,
  listDefinitions,
  listTransitions,
  publishDefinition,
  type Recorded,
  recordTransition,
  retire,
  type Transaction,
} from "@weave-outbox/store";
import type { Call, Handlers } from "../call.ts";

/** Commits a change with its event and deliveries, and audits it unless it was a replay. */
async function commit<Row extends { id: string }>(
  call: Call,
  action: string,
  change: (tx: Transaction) => Promise<Recorded<Row>>,
): Promise<Recorded<Row>["record"]> {
  const { record, hint } = await call.transact(async (tx) => {
    const recorded = await change(tx);
    if (recorded.hint) await call.audit(tx, action, recorded.record.id);
    return recorded;
  });
  if (hint?.length) call.services.wake(hint);
  return record;
}

export const sourceHandlers = {
  async recordTransition(call) {
    const runId = idSchema.safeParse(call.reference).data;
    if (!runId) throw new Problem("WV-VALIDATION", "The run in the path must be a UUID.");
    call.require("event.emit", [runId]);
    const { record, hint } = await call.transact((tx) => recordTransition(tx, call.scope, runId, call.input));
    if (hint?.length) call.services.wake(hint);
    return record;
  },

  async listTransitions(call) {
    const runId = call.idOf("run");
    call.require("run.read", [runId]);
    return call.transact((tx) => listTransitions(tx, call.scope, runId, call.input));
  },

  async publishDefinition(call) {
    call.require("definition.publish", [call.input.name]);
    return commit(call, "definition.publish", (tx) => publishDefinition(tx, call.scope, call.input));
  },

  listDefinitions: (call) => call.transact((tx) => listDefinitions(tx, call.scope, call.input)),

  createActivation: (call) =>
    commit(call, "activation.activate", async (tx) => {
      const definition = found(
        await findDefinition(tx, call.scope, call.input.version_id),
        "published version",
      );
      call.require("release.activate", [definition.id, definition.name]);
      return activate(tx, call.scope, definition);
    }),

  retireActivation: (call) =>
    commit(call, "activation.retire", async (tx) => {
      const { id, version_id } = found(
        await findActivation(tx, call.scope, call.idOf("activation")),
        "activation",
      );
      const { name } = found(await findDefinition(tx, call.scope, version_id), "activation");
      call.require("release.retire", [id, version_id, name]);
      return retire(tx, call.scope, id);
    }),

  listActivations: (call) => call.transact((tx) => listActivations(tx, call.scope, call.input)),
} satisfies Partial<Handlers>;
