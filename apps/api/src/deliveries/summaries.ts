import { attemptStatistics, incidentGroups, tenantStatistics } from "@weave-outbox/store";
import type { Handlers } from "../call.ts";
import { narrowedFilter } from "./filter.ts";

export const summaryHandlers = {
  readStatistics: (call) =>
    call.transact(async (tx) => {
      const { revisionIds } = await narrowedFilter(call, tx, "delivery.read");
      return attemptStatistics(tx, call.scope, call.input.period, revisionIds);
    }),

  readTenantStatistics: (call) =>
    call.transact((tx) => tenantStatistics(tx, call.scope.tenantId, call.input.period)),

  listIncidentGroups: (call) =>
    call.transact(async (tx) => {
      const { revisionIds } = await narrowedFilter(call, tx, "delivery.read");
      return { groups: await incidentGroups(tx, call.scope, revisionIds) };
    }),
} satisfies Partial<Handlers>;
