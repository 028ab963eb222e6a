import { attemptStatistics, incidentGroups, scopeKeys } from "@weave-outbox/store";
import { accessHandlers } from "../access/access.ts";
import type { Handlers } from "../call.ts";
import { narrowedFilter } from "../deliveries/deliveries.ts";

export const summaryHandlers = {
  readSession: async (call) => ({
    ...(await accessHandlers.readIdentity(call)),
    ...scopeKeys(call.scope),
    scope: call.caller.scopeName,
    portal_link: call.caller.portalLink ?? null,
  }),

  readStatistics: (call) =>
    call.transact(async (tx) => {
      const { subscriptionIds } = await narrowedFilter(call, tx, "delivery.read");
      return attemptStatistics(tx, call.scope, call.input.period, subscriptionIds);
    }),

  listIncidentGroups: (call) =>
    call.transact(async (tx) => {
      const { subscriptionIds } = await narrowedFilter(call, tx, "delivery.read");
      return { groups: await incidentGroups(tx, call.scope, subscriptionIds) };
    }),
} satisfies Partial<Handlers>;
