import type { UseQueryResult } from "@tanstack/react-query";
import type { OutputOf } from "@weave-outbox/sdk";
import { everyItem, useRead } from "../session/requests.ts";

export type EventTypeSummary = OutputOf<"listEventTypes">["items"][number];
export type EventType = OutputOf<"readEventType">;

/** The whole catalogue, or for a portal link the part that it offers. */
export function useCatalogue(enabled = true): UseQueryResult<EventTypeSummary[]> {
  return useRead(["event-types"], (weave) => everyItem(weave.listOfferedEventTypes({ limit: 100 })), {
    everyMs: false,
    enabled,
  });
}

export function firstLine(description: string | null): string {
  return description?.split("\n", 1)[0] ?? "";
}

export function searchTypes<Type extends Pick<EventTypeSummary, "name" | "description">>(
  types: Type[],
  words: string,
): Type[] {
  const wanted = words.trim().toLowerCase();
  return types.filter(({ name, description }) =>
    `${name} ${description ?? ""}`.toLowerCase().includes(wanted),
  );
}

/** A name can hold a slash, so it goes in the query. */
export function addressOf(name: string): string {
  return `/event-types?${new URLSearchParams({ name })}`;
}
