import type { OutputOf } from "@weave-outbox/sdk";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { StatusBadge } from "../deliveries/delivery-table.tsx";
import { customerOf, PlaceLink } from "../search/place-link.tsx";
import { Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { whyNoDeliveries } from "./wording.ts";

export type EventSummary = OutputOf<"search">["events"][number];

const maxDeliveriesShown = 3;

export function EventTable({
  events,
  withCustomer,
}: {
  events: EventSummary[];
  withCustomer: boolean;
}): ReactNode {
  return (
    <Table
      rows={events}
      columns={{
        event: (event) => (
          <>
            <PlaceLink className="row-link" place={event} path={`/events/${event.id}`}>
              {event.type}
            </PlaceLink>
            <small>
              <code>{event.id}</code>
            </small>
          </>
        ),
        ...(withCustomer && { customer: customerOf }),
        tags: ({ tags }) => tags.length > 0 && <TagLinks tags={tags} />,
        deliveries: (event) => <Deliveries event={event} />,
        emitted: ({ emitted_at }) => <Time at={emitted_at} />,
      }}
    />
  );
}

/** Each leads to every event that has it, whoever the customer. */
export function TagLinks({ tags }: { tags: string[] }): ReactNode {
  return (
    <span className="tags">
      {tags.map((tag) => (
        <Link
          key={tag}
          className="inner-link"
          href={`/events?${new URLSearchParams({ tag, customers: "all" })}`}
        >
          <code>{tag}</code>
        </Link>
      ))}
    </span>
  );
}

function Deliveries({ event }: { event: EventSummary }): ReactNode {
  const { deliveries } = event;
  if (deliveries?.length === 0) return <span className="muted">None: {whyNoDeliveries(event).brief}</span>;
  // What went wrong is what a reader is looking for.
  const shown =
    deliveries?.toSorted((a, b) => Number(a.status === "delivered") - Number(b.status === "delivered")) ?? [];
  return (
    <span className="event-deliveries">
      {shown.slice(0, maxDeliveriesShown).map((delivery) => (
        <PlaceLink key={delivery.id} className="inner-link" place={event} path={`/deliveries/${delivery.id}`}>
          <StatusBadge delivery={delivery} /> {delivery.subscription_name}
        </PlaceLink>
      ))}
      {shown.length > maxDeliveriesShown && <small>and more</small>}
    </span>
  );
}
