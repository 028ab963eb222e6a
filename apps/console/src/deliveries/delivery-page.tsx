import type { ReactNode } from "react";
import { Link } from "wouter";
import { everyItem, useRead } from "../session/requests.ts";
import type { Subscription } from "../session/session.ts";
import { targetOf } from "../subscriptions/wording.ts";
import { Copyable } from "../ui/copy.tsx";
import { Card, Facts, Page } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { type Attempt, AttemptTimeline } from "./attempt-timeline.tsx";
import { DeliveryActions } from "./delivery-actions.tsx";
import { DeliveryCallouts } from "./delivery-callouts.tsx";
import { type Delivery, DeliveryTable, StatusBadge } from "./delivery-table.tsx";
import { EventData } from "./event-data.tsx";
import { useListAddress } from "./list-address.ts";

interface Story {
  delivery: Delivery;
  attempts: Attempt[];
  revision: Subscription;
  /** Every delivery of its event, newest first. */
  related: Delivery[];
  successor: Delivery | undefined;
}

export function DeliveryPage({ id }: { id: string }): ReactNode {
  const story = useRead(
    ["delivery", id],
    async (weave): Promise<Story> => {
      const delivery = await weave.readDelivery(id);
      const [attempts, revision, related] = await Promise.all([
        everyItem(weave.deliveryAttempts(id, { limit: 100 })),
        weave.readSubscription(delivery.subscription_id),
        everyItem(weave.listDeliveries({ event_id: delivery.event_id, limit: 100 })),
      ]);
      const isLater = (other: Delivery): boolean =>
        other.subscription_name === revision.name && other.id > id;
      const successor = delivery.closed_at ? related.find(isLater) : undefined;
      return { delivery, attempts, revision, related, successor };
    },
    { everyMs: 2_000 },
  );
  const { data } = story;
  const listAddress = useListAddress();
  return (
    <Page
      title={data?.delivery.event_type ?? "Delivery"}
      parent={{ title: "Deliveries", path: listAddress }}
      badge={data && <StatusBadge delivery={data.delivery} />}
      summary={
        data && (
          <>
            To {data.revision.name}, <Time at={data.delivery.created_at} />
          </>
        )
      }
      actions={data && !data.successor && <DeliveryActions {...data} />}
    >
      <Loaded read={story}>{(loaded) => <DeliveryStory {...loaded} />}</Loaded>
    </Page>
  );
}

function DeliveryStory(story: Story): ReactNode {
  const { delivery, attempts, revision, related } = story;
  const { id, code, event_id, attempt_limit, ordering_key } = delivery;
  const others = related.filter((other) => other.id !== id);
  return (
    <>
      <DeliveryCallouts {...story} />
      <div className="columns">
        <div className="stack">
          <Card title="Attempts">
            <AttemptTimeline delivery={delivery} attempts={attempts} />
          </Card>
          <EventData delivery={delivery} />
        </div>
        <Card title="Details">
          <Facts
            facts={{
              Subscription: (
                <>
                  <Link href={`/subscriptions/${revision.name}`}>{revision.name}</Link>, revision{" "}
                  {revision.revision}
                </>
              ),
              "Sent to": targetOf(revision),
              Attempts: attempt_limit ? `${delivery.attempts} of ${attempt_limit}` : delivery.attempts,
              Code: code && <code>{code}</code>,
              "Ordering key": ordering_key,
              "Event id": <Copyable text={event_id} what="event id" />,
              "Delivery id": <Copyable text={id} what="delivery id" />,
            }}
          />
        </Card>
      </div>
      {others.length > 0 && (
        <Card title="Other deliveries of this event">
          <DeliveryTable deliveries={others} />
        </Card>
      )}
    </>
  );
}
