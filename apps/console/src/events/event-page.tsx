import type { ReactNode } from "react";
import { Link } from "wouter";
import { type Delivery, DeliveryTable } from "../deliveries/delivery-table.tsx";
import { EventData } from "../deliveries/event-data.tsx";
import { customerOf } from "../search/place-link.tsx";
import { everyItem, useRead } from "../session/requests.ts";
import { Copyable } from "../ui/copy.tsx";
import { formatMoment } from "../ui/format.ts";
import { Card, Facts, Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { EraseEventButton } from "./erasure.tsx";
import { type EventSummary, TagLinks } from "./event-table.tsx";
import { whyNoDeliveries } from "./wording.ts";

export function EventPage({ id }: { id: string }): ReactNode {
  // An event never changes, and its data may be large.
  const read = useRead(["whole event", id], (weave) => weave.readEvent(id), { everyMs: false });
  const { data } = read;
  return (
    <Page
      title={data?.type ?? "Event"}
      parent={{ title: "Events", path: "/events" }}
      summary={
        data && (
          <>
            For {customerOf(data)}, <Time at={data.emitted_at} />
          </>
        )
      }
      actions={data && <EraseEventButton id={id} />}
    >
      <Loaded read={read}>
        {(event) => (
          <>
            {event.deliveries && <Deliveries event={event} />}
            <div className="columns">
              <EventData delivery={{ event_id: id, event_type: event.type }} />
              <Card title="Details">
                <Facts
                  facts={{
                    Emitted: formatMoment(event.emitted_at),
                    Tags: event.tags.length > 0 && <TagLinks tags={event.tags} />,
                    "Idempotency key": event.idempotency_key,
                    "Ordering key": event.ordering_key,
                    "Event id": <Copyable text={id} what="event id" />,
                  }}
                />
              </Card>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Deliveries({ event }: { event: EventSummary }): ReactNode {
  const deliveries = useRead<Delivery[]>(["deliveries of", event.id], (weave) =>
    everyItem(weave.listDeliveries({ event_id: event.id, limit: 100 })),
  );
  return (
    <Card title="Deliveries">
      <Loaded read={deliveries}>
        {(items) =>
          items.length > 0 ? (
            <DeliveryTable deliveries={items} />
          ) : (
            <Empty icon="send" title="This event was sent to nobody">
              {whyNoDeliveries(event).whole} To send it now, make sure that a{" "}
              <Link href="/subscriptions">subscription</Link> takes it, and replay that one with the events
              that it missed.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
