import type { ReactNode } from "react";
import { useSubscriptions } from "../subscriptions/revisions.ts";
import { Select } from "../ui/form.tsx";
import { TypedFilter } from "../ui/typed-filter.tsx";

export type Filter = Record<string, string>;

/** What narrows a list to one cause of incidents. */
const causeKeys = ["code", "http_status", "reason"];
const filterKeys = [
  "event_id",
  "status",
  "closed",
  "subscription",
  "event_type",
  "since",
  "until",
  ...causeKeys,
];

/** The filter in an address. Incidents are the open ones, unless it asks for the closed. */
export function filterIn(search: URLSearchParams): Filter {
  const filter = Object.fromEntries([...search].filter(([key, value]) => filterKeys.includes(key) && value));
  const isOfIncidents = filter.status === "incident" || filter.closed || causeKeys.some((key) => filter[key]);
  return isOfIncidents ? { closed: "false", ...filter, status: "incident" } : filter;
}

const statusOptions: [string, string][] = [
  ["", "Any"],
  ["incident", "Open incident"],
  ["retry", "Retrying"],
  ["pending", "Pending"],
  ["leased", "Sending"],
  ["delivered", "Delivered"],
  ["closed", "Closed"],
];

interface Props {
  filter: Filter;
  onChange(changes: Partial<Filter>): void;
  rangeFields: ReactNode;
}

export function DeliveryFilters({ filter, onChange, rangeFields }: Props): ReactNode {
  const { event_id = "", event_type = "", status = "", subscription = "" } = filter;
  const known = useSubscriptions().data?.map(({ name }) => name) ?? [];
  const names = [...new Set([...known, subscription])].filter(Boolean);
  const chooseStatus = (chosen: string): void =>
    onChange({
      // A cause would empty the list of any other status.
      ...Object.fromEntries(causeKeys.map((key) => [key, undefined])),
      ...(chosen === "closed"
        ? { status: "incident", closed: "true" }
        : { status: chosen, closed: undefined }),
    });
  return (
    <search className="filters">
      <TypedFilter
        label="Event id"
        type="search"
        placeholder="Paste an id"
        value={event_id}
        onApply={(event_id) => onChange({ event_id })}
      />
      <Select
        label="Status"
        value={filter.closed === "true" ? "closed" : status}
        onChange={({ target }) => chooseStatus(target.value)}
        options={statusOptions}
      />
      <Select
        label="Subscription"
        value={subscription}
        onChange={({ target }) => onChange({ subscription: target.value })}
        options={[["", "Any"], ...names.map((name): [string, string] => [name, name])]}
      />
      <TypedFilter
        label="Event type"
        placeholder="Such as order.*"
        value={event_type}
        onApply={(event_type) => onChange({ event_type })}
      />
      {rangeFields}
    </search>
  );
}
