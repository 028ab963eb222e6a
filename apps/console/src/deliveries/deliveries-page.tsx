import { type ReactNode, useState } from "react";
import { Link, useSearchParams } from "wouter";
import { HastenAllButton } from "../incidents/bulk-actions.tsx";
import { useRead } from "../session/requests.ts";
import { useSession } from "../session/session.ts";
import { Checkbox } from "../ui/form.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Pager } from "../ui/table.tsx";
import { DeliveryFilters } from "./delivery-filters.tsx";
import { DeliveryTable, NoDeliveries } from "./delivery-table.tsx";

const filterKeys = ["event_id", "status", "subscription", "event_type", "since", "until", "code", "closed"];

export function DeliveriesPage(): ReactNode {
  const { maySome } = useSession();
  const [search, setSearch] = useSearchParams();
  const [isLive, setLive] = useState(true);
  const filter = Object.fromEntries([...search].filter(([key, value]) => filterKeys.includes(key) && value));
  const cursor = search.get("cursor") ?? undefined;
  const isFiltered = Object.keys(filter).length > 0;
  const page = useRead(
    ["deliveries", filter, cursor],
    (weave) => weave.listDeliveries({ ...filter, cursor, limit: 25 }),
    {
      everyMs: isLive && 2_000,
    },
  );
  const show = (changes: Record<string, string | undefined>): void => {
    const given = Object.entries({ ...filter, ...changes }).filter(([, value]) => value);
    setSearch(new URLSearchParams(given as string[][]));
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
          {filter.subscription && maySome("delivery.retry") && (
            <HastenAllButton subscription={filter.subscription} />
          )}
        </>
      }
    >
      <div className="card">
        <DeliveryFilters filter={filter} onChange={show} />
        {isFiltered && (
          <p className="filter-note muted">
            {filter.code && (
              <>
                Only incidents with code <code>{filter.code}</code>.{" "}
              </>
            )}
            <Link href="/deliveries">Clear filters</Link>
          </p>
        )}
        <Loaded read={page}>
          {({ items, next_cursor }) => (
            <>
              {items.length > 0 && <DeliveryTable deliveries={items} />}
              {items.length === 0 &&
                (isFiltered || cursor ? (
                  <Empty icon="send" title="No delivery matches">
                    Widen the filters, or clear them.
                  </Empty>
                ) : (
                  <NoDeliveries />
                ))}
              <Pager cursor={cursor} next={next_cursor} onTurn={(cursor) => show({ cursor })} />
            </>
          )}
        </Loaded>
      </div>
    </Page>
  );
}
