import { found, type OutputOf } from "@weave-outbox/core";
import {
  appendEvent,
  deactivateDestination,
  destinationOf,
  type EnvironmentScope,
  healthOf,
  listSubscriptions,
  mapPage,
  type PageRequest,
  retryingLocks,
  revokeUrlBindings,
  type Subscription,
  setPaused,
  type TenantScope,
} from "@weave-outbox/store";
import type { Answer, Call, Handlers } from "../call.ts";
import { saveOnConnection } from "./reviewed-form.ts";
import { currentInPath, requireEnabled, subscriptionInPath } from "./revision-access.ts";
import { afterSave, beginSave, optionsOf } from "./save-revision.ts";
import { saveByUrl } from "./url-form.ts";

const readers = ["delivery.read", "subscription.manage"] as const;

function shownSubscription(subscription: Subscription): Answer<OutputOf<"readSubscription">> {
  const { connection_id, pause_reason } = subscription;
  return { ...subscription, connection_revision_id: connection_id, paused: pause_reason !== null };
}

async function switchPause(
  call: Call<EnvironmentScope>,
  paused: boolean,
): Promise<Answer<OutputOf<"readSubscription">>> {
  const subscription = await call.transact(async (tx) => {
    const current = await currentInPath(call, tx, "subscription.manage");
    await setPaused(tx, destinationOf(current), paused);
    await call.audit(tx, paused ? "subscription.pause" : "subscription.resume", current.id, {
      name: current.name,
    });
    return current;
  });
  call.services.wake();
  return { ...shownSubscription(subscription), paused };
}

function listHealth(call: Call<TenantScope, PageRequest>): Promise<OutputOf<"listSubscriptionHealth">> {
  return call.transact(async (tx) => {
    const page = await listSubscriptions(tx, call.scope, call.resourcesWith(...readers), {
      ...call.input,
      onlyCurrent: true,
    });
    return { ...page, items: await healthOf(tx, call.scope.tenantId, page.items) };
  });
}

export const subscriptionHandlers = {
  async saveSubscription(call) {
    const { input, scope } = call;
    const { subscription, secret } = await retryingLocks(
      call.services.db,
      scope.tenantId,
      async (tx, lock) => {
        const save = await beginSave(call, tx, lock, scope, input.name);
        if ("url" in input) return saveByUrl(save, input);
        const route = {
          connectionId: input.connection_revision_id,
          signingSlot: input.signing_slot,
          path: input.path,
        };
        return {
          subscription: await saveOnConnection(save, optionsOf(input, "weave", [200, 202, 204]), route),
          secret: undefined,
        };
      },
    );
    await afterSave(call, subscription);
    return { ...shownSubscription(subscription), secret };
  },

  async listSubscriptions(call) {
    const resources = call.resourcesWith(...readers);
    return mapPage(
      await call.transact((tx) => listSubscriptions(tx, call.scope, resources, call.input)),
      shownSubscription,
    );
  },

  readSubscription: async (call) =>
    shownSubscription(await call.transact((tx) => subscriptionInPath(call, tx, ...readers))),

  disableSubscription: (call) =>
    retryingLocks(call.services.db, call.scope.tenantId, async (tx, lock) => {
      await subscriptionInPath(call, tx, "subscription.manage");
      await lock(call.scope.projectId);
      const subscription = await subscriptionInPath(call, tx, "subscription.manage");
      if (subscription.active) {
        await deactivateDestination(tx, call.scope, subscription.destination_id);
        await revokeUrlBindings(tx, call.scope, subscription.destination_id, false);
        await call.audit(tx, "subscription.disable", subscription.id, { name: subscription.name });
      }
      return shownSubscription({ ...subscription, active: false });
    }),

  pauseSubscription: (call) => switchPause(call, true),
  resumeSubscription: (call) => switchPause(call, false),

  async testSubscription(call) {
    const { id, deliveries, hint } = await call.transact(async (tx) => {
      const subscription = await currentInPath(call, tx, "subscription.manage");
      requireEnabled(subscription);
      const { id, name, destination_id } = subscription;
      await call.audit(tx, "subscription.test", id, { name });
      const event = { scope: call.scope, type: "weave.test", data: JSON.stringify({ subscription: name }) };
      return appendEvent(tx, event, { onlyDestinationId: destination_id });
    });
    call.services.wake(hint);
    return { id, deliveries };
  },

  readSubscriptionHealth: (call) =>
    call.transact(async (tx) => {
      const [health] = await healthOf(tx, call.scope.tenantId, [
        await subscriptionInPath(call, tx, ...readers),
      ]);
      return found(health, "subscription");
    }),

  listSubscriptionHealth: listHealth,
  listTenantSubscriptionHealth: listHealth,
} satisfies Partial<Handlers>;
