import { found, type OutputOf } from "@weave-outbox/core";
import {
  appendEvent,
  deactivateSubscription,
  type EnvironmentScope,
  healthOf,
  listRevisions,
  lockSubscriptionsOf,
  mapPage,
  type PageRequest,
  type Revision,
  retryingLocks,
  setPaused,
  subscriptionOf,
  type TenantScope,
  takeFanOutLock,
} from "@weave-outbox/store";
import type { Answer, Call, Handlers } from "../call.ts";
import { saveOnConnection } from "./reviewed-form.ts";
import { currentInPath, requireEnabled, revisionInPath } from "./revision-access.ts";
import { afterSave, beginSave, optionsOf } from "./save-revision.ts";
import { saveByUrl } from "./url-form.ts";

const readers = ["delivery.read", "subscription.manage"] as const;

function shownSubscription(revision: Revision): Answer<OutputOf<"readSubscription">> {
  const { connection_id, pause_reason } = revision;
  return {
    ...revision,
    destination_id: revision.subscription_id,
    connection_revision_id: connection_id,
    paused: pause_reason !== null,
  };
}

async function switchPause(
  call: Call<EnvironmentScope>,
  paused: boolean,
): Promise<Answer<OutputOf<"readSubscription">>> {
  const revision = await call.transact(async (tx) => {
    const current = await currentInPath(call, tx, "subscription.manage");
    await setPaused(tx, subscriptionOf(current), paused);
    await call.audit(tx, paused ? "subscription.pause" : "subscription.resume", current.id, {
      name: current.name,
    });
    return current;
  });
  call.services.wake();
  return { ...shownSubscription(revision), paused };
}

function listHealth(call: Call<TenantScope, PageRequest>): Promise<OutputOf<"listSubscriptionHealth">> {
  return call.transact(async (tx) => {
    const page = await listRevisions(tx, call.scope, call.resourcesWith(...readers), {
      ...call.input,
      onlyCurrent: true,
    });
    return { ...page, items: await healthOf(tx, call.scope.tenantId, page.items) };
  });
}

export const subscriptionHandlers = {
  async saveSubscription(call) {
    const { input, scope } = call;
    const { revision, secret } = await retryingLocks(call.services.db, scope.tenantId, async (tx) => {
      const save = await beginSave(call, tx, scope, input.name);
      if ("url" in input) return saveByUrl(save, input);
      const address = {
        connectionId: input.connection_revision_id,
        signingSlot: input.signing_slot,
        path: input.path,
      };
      return {
        revision: await saveOnConnection(save, optionsOf(input, "weave", [200, 202, 204]), address),
        secret: undefined,
      };
    });
    await afterSave(call, revision);
    return { ...shownSubscription(revision), secret };
  },

  async listSubscriptions(call) {
    const resources = call.resourcesWith(...readers);
    return mapPage(
      await call.transact((tx) => listRevisions(tx, call.scope, resources, call.input)),
      shownSubscription,
    );
  },

  readSubscription: async (call) =>
    shownSubscription(await call.transact((tx) => revisionInPath(call, tx, ...readers))),

  disableSubscription: (call) =>
    retryingLocks(call.services.db, call.scope.tenantId, async (tx) => {
      await revisionInPath(call, tx, "subscription.manage");
      await lockSubscriptionsOf(tx, call.scope.projectId);
      const revision = await revisionInPath(call, tx, "subscription.manage");
      if (revision.active) {
        if (revision.kind === "reviewed") await takeFanOutLock(tx, call.scope.projectId);
        await deactivateSubscription(tx, call.scope, revision.subscription_id);
        await call.audit(tx, "subscription.disable", revision.id, { name: revision.name });
      }
      return shownSubscription({ ...revision, active: false });
    }),

  pauseSubscription: (call) => switchPause(call, true),
  resumeSubscription: (call) => switchPause(call, false),

  async testSubscription(call) {
    const { id, deliveries, hint } = await call.transact(async (tx) => {
      const revision = await currentInPath(call, tx, "subscription.manage");
      requireEnabled(revision);
      const { id, name, subscription_id } = revision;
      await call.audit(tx, "subscription.test", id, { name });
      const event = { scope: call.scope, type: "weave.test", data: JSON.stringify({ subscription: name }) };
      return appendEvent(tx, event, { onlySubscriptionId: subscription_id });
    });
    call.services.wake(hint);
    return { id, deliveries };
  },

  readSubscriptionHealth: (call) =>
    call.transact(async (tx) => {
      const [health] = await healthOf(tx, call.scope.tenantId, [await revisionInPath(call, tx, ...readers)]);
      return found(health, "subscription");
    }),

  listSubscriptionHealth: listHealth,
  listTenantSubscriptionHealth: listHealth,
} satisfies Partial<Handlers>;
