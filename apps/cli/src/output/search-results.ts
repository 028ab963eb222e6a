import { visibleText } from "@weave-outbox/core/visible-text";
import type { OutputOf } from "@weave-outbox/sdk";
import table from "text-table";

type Results = OutputOf<"search">;

function line(kind: string, place: Results["customers"][number], id: string, about: string): string[] {
  return [kind, `${place.project_name}/${place.environment_name}`, id, about].map(visibleText);
}

function aboutEvent({ type, emitted_at, deliveries, unmatched }: Results["events"][number]): string {
  const outcomes = deliveries?.map(({ subscription_name, status }) => `${subscription_name}: ${status}`);
  const outcome =
    outcomes?.length === 0 ? `no deliveries: ${unmatched ?? "none matched"}` : outcomes?.join(", ");
  return [type, emitted_at, outcome].filter(Boolean).join("  ");
}

/** One line for each result, whatever its kind. */
export function describeSearch({ events, deliveries, customers, subscriptions, more }: Results): string {
  const lines = [
    ...events.map((event) => line("event", event, event.id, aboutEvent(event))),
    ...deliveries.map((found) =>
      line("delivery", found, found.id, `${found.event_type}  ${found.subscription_name}: ${found.status}`),
    ),
    ...customers.map((found) => line("customer", found, found.environment_id, "")),
    ...subscriptions.map((found) => line("subscription", found, found.id, `${found.name}  ${found.url}`)),
  ];
  if (lines.length === 0) return "Nothing found.";
  const found = table([["KIND", "CUSTOMER", "ID", "ABOUT"], ...lines]);
  return more.length > 0 ? `${found}\nThere are more ${more.join(" and ")}.` : found;
}
