import type { OutputOf } from "@weave-outbox/core";
import {
  isDispatchPaused,
  operationsEnvironment,
  setDispatchPaused,
  setOperationsEnvironment,
} from "@weave-outbox/store";
import { namedScope } from "../access/scopes.ts";
import type { Call, Handlers } from "../call.ts";

async function switchDispatch(call: Call, paused: boolean): Promise<OutputOf<"readDispatch">> {
  await call.transact(async (tx) => {
    await setDispatchPaused(tx, paused);
    await call.audit(tx, paused ? "dispatch.pause" : "dispatch.resume", null);
  });
  call.services.wake();
  return { paused };
}

export const switchHandlers = {
  readOperationalEvents: async (call) => ({
    environment_id: await call.transact((tx) => operationsEnvironment(tx, call.scope.tenantId)),
  }),

  setOperationalEvents: (call) =>
    call.transact(async (tx) => {
      const { environmentId } = await namedScope(call, tx, call.input.scope ?? {});
      await setOperationsEnvironment(tx, call.scope.tenantId, environmentId);
      await call.audit(tx, "operational_events.set", environmentId);
      return { environment_id: environmentId };
    }),

  readDispatch: async (call) => ({ paused: await call.transact(isDispatchPaused) }),
  pauseDispatch: (call) => switchDispatch(call, true),
  resumeDispatch: (call) => switchDispatch(call, false),
} satisfies Partial<Handlers>;
