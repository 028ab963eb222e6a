import { found, type OutputOf } from "@weave-outbox/core";
import {
  appendEvent,
  healthOf,
  listRevisions,
  mapPage,
  type PageRequest,
  type TenantScope,
} from "@weave-outbox/store";
import type { Call, Handlers } from "../call.ts";
import { currentInPath, requireEnabled, revisionInPath } from "./revision-access.ts";
import { shownSubscription } from "./shown.ts";

const readers = ["delivery.read", "subscription.manage"] as const;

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
  async listSubscriptions(call) {
    const resources = call.resourcesWith(...readers);
    return mapPage(
      await call.transact((tx) => listRevisions(tx, call.scope, resources, call.input)),
      (revision) => shownSubscription(call, revision),
    );
  },

  readSubscription: async (call) =>
    shownSubscription(call, await call.transact((tx) => revisionInPath(call, tx, ...readers))),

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
      const [health] = await healthOf(tx, call.scope.tenantId, [await currentInPath(call, tx, ...readers)]);
      return found(health, "subscription");
    }),

  listSubscriptionHealth: listHealth,
  listTenantSubscriptionHealth: listHealth,
} satisfies Partial<Handlers>;
