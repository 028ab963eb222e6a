import { compileFilter, found, type OutputOf, type ParsedInputOf } from "@weave-outbox/core";
import {
  appendEvent,
  healthOf,
  listHealth,
  listRevisions,
  mapPage,
  revisionIds,
  type TenantScope,
  tryFilter,
} from "@weave-outbox/store";

import type { Call, Handlers } from "../call.ts";
import { testEventFor } from "../catalogue/test-event.ts";
import { requireOffered } from "../portal/confinement.ts";
import { reachOf } from "../search/reach.ts";
import { currentInPath, requireEnabled, revisionInPath } from "./revision-access.ts";
import { shownSubscription } from "./shown.ts";

const readers = ["delivery.read", "subscription.manage"] as const;

function healthInReach(
  call: Call<TenantScope, ParsedInputOf<"listSubscriptionHealth">>,
): Promise<OutputOf<"listSubscriptionHealth">> {
  return call.transact((tx) => listHealth(tx, reachOf(call, ...readers), call.input));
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

  tryFilter: (call) =>
    call.transact(async (tx) => {
      const { event_types, filter } = call.input;
      const { portalLink } = call.caller;
      // The results tell something of each event's data, so a customer may try only events that were theirs.
      if (portalLink) requireOffered(portalLink.event_types, event_types);
      else call.require("event.read");
      const own = portalLink
        ? await revisionIds(tx, call.scope, { resources: call.resourcesWith("delivery.read") })
        : null;
      return { events: await tryFilter(tx, call.scope, event_types, compileFilter(filter), own) };
    }),

  async testSubscription(call) {
    const { id, deliveries, hint } = await call.transact(async (tx) => {
      const revision = await currentInPath(call, tx, "subscription.manage");
      requireEnabled(revision);
      const { id, name, subscription_id } = revision;
      const event = await testEventFor(call, tx, revision);
      await call.audit(tx, "subscription.test", id, { name, ...call.input });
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

  listSubscriptionHealth: healthInReach,
  listTenantSubscriptionHealth: healthInReach,
} satisfies Partial<Handlers>;
