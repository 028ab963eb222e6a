import type { UseQueryResult } from "@tanstack/react-query";
import type { WeaveClient } from "@weave-outbox/sdk";
import { everyItem, useRead } from "../session/requests.ts";
import type { Subscription } from "../session/session.ts";

/** The current revision of every subscription, by name. */
export function useSubscriptions(): UseQueryResult<Subscription[]> {
  return useRead(
    ["subscriptions"],
    async (weave) => {
      const oldestFirst = (await everyItem(weave.listSubscriptions({ limit: 100 }))).reverse();
      const current = new Map(oldestFirst.map((revision) => [revision.name, revision]));
      return [...current.values()].sort((a, b) => a.name.localeCompare(b.name));
    },
    { everyMs: 15_000 },
  );
}

export function useSubscription(name: string): UseQueryResult<Subscription> {
  return useRead(["subscription", name], (weave) => weave.readSubscription(name));
}

/** Newest first. */
export function readRevisions(weave: WeaveClient, name: string): Promise<Subscription[]> {
  return everyItem(weave.listSubscriptions({ name, limit: 100 }));
}
