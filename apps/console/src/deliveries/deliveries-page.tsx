import { WeaveApiError } from "@weave-outbox/sdk";
import { type ReactNode, useState } from "react";
import { useSearchParams } from "wouter";
import { CloseAllButton, SendAllButton } from "../remedies/bulk-actions.tsx";
import { useRead } from "../session/requests.ts";
import { useSession } from "../session/session.ts";
import { plainMessage } from "../ui/faults.ts";
import { Checkbox } from "../ui/form.tsx";
import { Page } from "../ui/page.tsx";
import { Callout, Empty, Loaded } from "../ui/states.tsx";
import { Pager } from "../ui/table.tsx";
import { useTimeRange } from "../ui/time-range.tsx";
import { DeliveryFilters, type Filter, filterIn } from "./delivery-filters.tsx";
import { DeliveryTable, NoDeliveries } from "./delivery-table.tsx";

export function DeliveriesPage(): ReactNode {
  const { maySome } = useSession();
  const [search, setSearch] = useSearchParams();
  const [isLive, setLive] = useState(true);
  const filter = filterIn(search);
  const cursor = search.get("cursor") ?? undefined;
  const isFiltered = Object.keys(filter).length > 0;
  const show = (changes: Partial<Filter>): void => {
    const given = Object.entries({ ...filter, ...changes }).filter(([, value]) => value);
    setSearch(new URLSearchParams(given as string[][]));
  };
  const times = useTimeRange({ since: filter.since, until: filter.until }, (range) => show({ ...range }));
  const page = useRead(
    ["deliveries", filter, cursor],
    (weave) => weave.listDeliveries({ ...filter, cursor, limit: 25 }),
    { everyMs: isLive && 2_000, enabled: !times.fault },
  );
  const refusal = page.error instanceof WeaveApiError && page.error.status === 422 && page.error;
  const fault = times.fault ?? (refusal && plainMessage(refusal));
  const clear = (): void => {
    times.clear();
    setSearch({});
  };
  const turn = (cursor: string | undefined): void => {
    show({ cursor });
    scrollTo(0, 0);
  };
  return (
    <Page
      title="Deliveries"
      summary="Every event sent to every subscription, newest first."
      actions={
        <>
          <Checkbox
            label="Live updates"
            checked={isLive}
            onChange={({ target }) => setLive(target.checked)}
          />
          {isFiltered && !fault && maySome("delivery.retry") && (
            <>
              <CloseAllButton filter={filter} />
              <SendAllButton filter={filter} />
            </>
          )}
        </>
      }
    >
      <div className="card">
        <DeliveryFilters filter={filter} onChange={show} rangeFields={times.fields} />
        {(isFiltered || fault) && (
          <p className="filter-note muted">
            <CauseNote filter={filter} />
            <button type="button" className="link" onClick={clear}>
              Clear filters
            </button>
          </p>
        )}
        {fault ? (
          <Callout tone="warn" alert>
            {fault}
          </Callout>
        ) : (
          <Loaded read={page}>
            {({ items, next_cursor }) => (
              <>
                {items.length > 0 && <DeliveryTable deliveries={items} />}
                {items.length === 0 && (isFiltered || cursor ? <NoMatch /> : <NoDeliveries />)}
                <Pager cursor={cursor} next={next_cursor} onTurn={turn} />
              </>
            )}
          </Loaded>
        )}
      </div>
    </Page>
  );
}

function CauseNote({ filter: { code, http_status, reason } }: { filter: Filter }): ReactNode {
  const parts = [
    code && `code ${code}`,
    http_status && `status ${http_status}`,
    reason && `reason ${reason}`,
  ];
  return parts.some(Boolean) && `Only incidents with ${parts.filter(Boolean).join(" and ")}. `;
}

function NoMatch(): ReactNode {
  return (
    <Empty icon="send" title="No delivery matches">
      Widen the filters, or clear them.
    </Empty>
  );
}
