import type { ReactNode } from "react";
import { Link } from "wouter";
import { useRead } from "../session/requests.ts";
import { targetOf } from "../subscriptions/wording.ts";
import { Copyable } from "../ui/copy.tsx";
import { Card, Facts, Page } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { AttemptTimeline } from "./attempt-timeline.tsx";
import { DeliveryActions } from "./delivery-actions.tsx";
import { DeliveryCallouts } from "./delivery-callouts.tsx";
import { DeliveryTable, StatusBadge } from "./delivery-table.tsx";
import { EventData } from "./event-data.tsx";
import { useListAddress } from "./list-address.ts";
import { readStory, type Story } from "./story.ts";

export function DeliveryPage({ id }: { id: string }): ReactNode {
  const story = useRead(["delivery", id], (weave) => readStory(weave, id), { everyMs: 2_000 });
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
            To {data.subscription.name}, <Time at={data.delivery.created_at} />
          </>
        )
      }
      actions={data && <DeliveryActions {...data} />}
    >
      <Loaded read={story}>{(loaded) => <DeliveryStory {...loaded} />}</Loaded>
    </Page>
  );
}

function DeliveryStory(story: Story): ReactNode {
  const { delivery, revision, subscription, related } = story;
  const { id, code, event_id, attempt_limit, ordering_key, delivered_at } = delivery;
  const others = related.filter((other) => other.id !== id);
  return (
    <>
      <DeliveryCallouts {...story} />
      <div className="columns">
        <div className="stack">
          <Card title="Attempts">
            <AttemptTimeline {...story} />
          </Card>
          <EventData delivery={delivery} />
        </div>
        <Card title="Details">
          <Facts
            facts={{
              Subscription: subscription.deleted_at ? (
                `${subscription.name}, which was deleted`
              ) : (
                <Link href={`/subscriptions/${subscription.name}`}>{subscription.name}</Link>
              ),
              "Goes to": targetOf(revision),
              Revision: revision.kind === "reviewed" && revision.revision,
              Delivered: delivered_at && <Time at={delivered_at} />,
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
