import type { OutputOf } from "@weave-outbox/sdk";
import type { ReactNode } from "react";
import { useSearchParams } from "wouter";
import { StatusBadge } from "../deliveries/delivery-table.tsx";
import { EventTable } from "../events/event-table.tsx";
import { useRead } from "../session/requests.ts";
import { useSession } from "../session/session.ts";
import { Card, Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { customerOf, type Place, PlaceLink } from "./place-link.tsx";

type Results = OutputOf<"search">;

export function SearchPage(): ReactNode {
  const q = useSearchParams()[0].get("q") ?? "";
  const results = useRead(["search", q], (weave) => weave.search({ q }), {
    everyMs: 5_000,
    enabled: q !== "",
  });
  return (
    <Page title="Search" summary={q && `Results for “${q}”, among all the customers that you may see.`}>
      {q && <Loaded read={results}>{(found) => <Found {...found} />}</Loaded>}
    </Page>
  );
}

function rowLink(place: Place, path: string, text: string): ReactNode {
  return (
    <PlaceLink className="row-link" place={place} path={path}>
      {text}
    </PlaceLink>
  );
}

function Found({ more, ...lists }: Results): ReactNode {
  const { customers, subscriptions, events, deliveries } = lists;
  if (Object.values(lists).every((list) => list.length === 0)) return <NothingFound />;
  const section = (list: keyof typeof lists, title: string, table: ReactNode): ReactNode =>
    lists[list].length > 0 && (
      <Card title={title}>
        {table}
        {more.includes(list) && (
          <p className="card-foot muted">
            There are more.{" "}
            {list === "events" ? "Choose a tag to list all its events." : "Type more to narrow them down."}
          </p>
        )}
      </Card>
    );
  return (
    <>
      {section("events", "Events", <EventTable events={events} withCustomer />)}
      {section(
        "deliveries",
        "Deliveries",
        <Table
          rows={deliveries}
          columns={{
            event: (delivery) => rowLink(delivery, `/deliveries/${delivery.id}`, delivery.event_type),
            customer: customerOf,
            status: (delivery) => <StatusBadge delivery={delivery} />,
            subscription: ({ subscription_name }) => subscription_name,
            created: ({ created_at }) => <Time at={created_at} />,
          }}
        />,
      )}
      {section(
        "customers",
        "Customers",
        <Table
          rows={customers.map((place) => ({ ...place, id: place.environment_id }))}
          columns={{ customer: (place) => rowLink(place, "/", customerOf(place)) }}
        />,
      )}
      {section(
        "subscriptions",
        "Subscriptions",
        <Table
          rows={subscriptions}
          columns={{
            subscription: (found) => rowLink(found, `/subscriptions/${found.name}`, found.name),
            customer: customerOf,
            URL: ({ url }) => url,
          }}
        />,
      )}
    </>
  );
}

function NothingFound(): ReactNode {
  const { maySome } = useSession();
  return (
    <div className="card">
      <Empty icon="search" title="Nothing found">
        Give the start of a customer's name or of a URL, a whole id or idempotency key, or a tag or the part
        after its last colon.{" "}
        {maySome("event.read")
          ? "An event that was never committed, or that has been removed, cannot be found."
          : "Finding events needs the viewer role."}
      </Empty>
    </div>
  );
}
