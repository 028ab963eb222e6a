import type { UseQueryResult } from "@tanstack/react-query";
import { everyItem, useRead } from "../session/requests.ts";
import type { Subscription } from "../session/session.ts";
import { formatDuration } from "../ui/format.ts";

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

export function targetOf({ url, path }: Subscription): string {
  return url ?? `${path} on a reviewed connection`;
}

export function describeRetries({ retry }: Subscription): string {
  if ("delays_seconds" in retry) {
    return retry.delays_seconds.length === 0
      ? "None"
      : `After ${retry.delays_seconds.map(formatDuration).join(", ")}`;
  }
  return `From ${formatDuration(retry.initial_seconds)} to ${formatDuration(retry.ceiling_seconds)} apart, for ${formatDuration(retry.give_up_seconds)}`;
}

export const formats: Record<Subscription["format"], string> = {
  standard: "Standard Webhooks",
  plain: "Plain",
  weave: "Weave",
};
