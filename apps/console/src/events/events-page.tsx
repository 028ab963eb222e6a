import { WeaveApiError } from "@weave-outbox/sdk";
import type { ReactNode } from "react";
import { useSearchParams } from "wouter";
import { useRead } from "../session/requests.ts";
import { plainMessage } from "../ui/faults.ts";
import { Select } from "../ui/form.tsx";
import { Page } from "../ui/page.tsx";
import { Callout, Empty, Loaded } from "../ui/states.tsx";
import { Pager } from "../ui/table.tsx";
import { useTimeRange } from "../ui/time-range.tsx";
import { TypedFilter } from "../ui/typed-filter.tsx";
import { EraseByTagButton } from "./erasure.tsx";
import { EventTable } from "./event-table.tsx";

const typedFilters = [
  { key: "tag", label: "Tag", placeholder: "order:1042" },
  { key: "type", label: "Event type", placeholder: "order.paid" },
  { key: "idempotency_key", label: "Idempotency key", placeholder: "" },
];
const filterKeys = [...typedFilters.map(({ key }) => key), "since", "until"];

export function EventsPage(): ReactNode {
  const [search, setSearch] = useSearchParams();
  const filter = Object.fromEntries([...search].filter(([key, value]) => filterKeys.includes(key) && value));
  const isFiltered = Object.keys(filter).length > 0;
  const customers = search.get("customers") === "all" ? "all" : "";
  const cursor = search.get("cursor") ?? undefined;
  const show = (changes: Record<string, string | undefined>): void => {
    const given = Object.entries({ ...filter, customers, ...changes }).filter(([, value]) => value);
    setSearch(new URLSearchParams(given));
  };
  const times = useTimeRange({ since: filter.since, until: filter.until }, (range) => show({ ...range }));
  const page = useRead(
    ["events", customers, filter, cursor],
    (weave) => weave[customers ? "listTenantEvents" : "listEvents"]({ ...filter, cursor, limit: 25 }),
    { everyMs: 5_000, enabled: !times.fault },
  );
  const isRefused = page.error instanceof WeaveApiError && page.error.status === 422;
  const fault = times.fault ?? (isRefused && page.error && plainMessage(page.error));
  return (
    <Page
      title="Events"
      summary="What your application emitted, newest first, and where each event went."
      actions={
        filter.tag && !fault && <EraseByTagButton tag={filter.tag} acrossTenant={customers === "all"} />
      }
    >
      <div className="card">
        <search className="filters">
          <Select
            label="Customers"
            value={customers}
            onChange={({ target }) => show({ customers: target.value })}
            options={[
              ["", "This one"],
              ["all", "All"],
            ]}
          />
          {typedFilters.map(({ key, ...field }) => (
            <TypedFilter
              key={key}
              {...field}
              value={filter[key] ?? ""}
              onApply={(value) => show({ [key]: value })}
            />
          ))}
          {times.fields}
        </search>
        {fault ? (
          <Callout tone="warn" alert>
            {fault}
          </Callout>
        ) : (
          <Loaded read={page}>
            {({ items, next_cursor }) => (
              <>
                {items.length > 0 ? (
                  <EventTable events={items} withCustomer={customers === "all"} />
                ) : (
                  <Empty icon="bolt" title={isFiltered ? "No event matches" : "No events here"}>
                    {isFiltered
                      ? "A tag, a type or a key must be given whole. The search box also takes the end of a tag."
                      : "Each event that your application emits appears here, until retention removes it."}
                  </Empty>
                )}
                <Pager
                  cursor={cursor}
                  next={next_cursor}
                  onTurn={(cursor) => {
                    show({ cursor });
                    scrollTo(0, 0);
                  }}
                />
              </>
            )}
          </Loaded>
        )}
      </div>
    </Page>
  );
}
