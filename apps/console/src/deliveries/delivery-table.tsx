import type { OutputOf } from "@weave-outbox/sdk";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useRead } from "../session/requests.ts";
import { Card } from "../ui/page.tsx";
import { Badge, Empty, Loaded, type Tone } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { useWayBack } from "./list-address.ts";

export type Delivery = OutputOf<"readDelivery">;

const statuses: Record<Delivery["status"], [Tone, string]> = {
  delivered: ["good", "Delivered"],
  incident: ["bad", "Incident"],
  retry: ["warn", "Retrying"],
  pending: ["neutral", "Pending"],
  leased: ["info", "Sending"],
};

export function StatusBadge({ delivery }: { delivery: Pick<Delivery, "status" | "closed_at"> }): ReactNode {
  const [tone, text] = delivery.closed_at ? (["neutral", "Closed"] as const) : statuses[delivery.status];
  return <Badge tone={tone}>{text}</Badge>;
}

export function DeliveryTable({ deliveries }: { deliveries: Delivery[] }): ReactNode {
  const wayBack = useWayBack();
  return (
    <Table
      rows={deliveries}
      columns={{
        event: ({ id, event_type, event_id }) => (
          <>
            <Link className="row-link" href={`/deliveries/${id}`} state={wayBack}>
              {event_type}
            </Link>
            <small>
              <code>{event_id}</code>
            </small>
          </>
        ),
        status: (delivery) => <StatusBadge delivery={delivery} />,
        subscription: ({ subscription_name }) => subscription_name,
        attempts: ({ attempts }) => attempts,
        created: ({ created_at }) => <Time at={created_at} />,
      }}
    />
  );
}

export function LatestDeliveries({ subscription }: { subscription?: string }): ReactNode {
  const latest = useRead(["latest", subscription], (weave) =>
    weave.listDeliveries({ subscription, limit: 5 }),
  );
  const all = (
    <Link href={subscription ? `/deliveries?subscription=${subscription}` : "/deliveries"}>
      All deliveries
    </Link>
  );
  return (
    <Card title="Latest deliveries" aside={all}>
      <Loaded read={latest}>
        {({ items }) => (items.length > 0 ? <DeliveryTable deliveries={items} /> : <NoDeliveries />)}
      </Loaded>
    </Card>
  );
}

export function NoDeliveries(): ReactNode {
  return (
    <Empty icon="send" title="No deliveries yet">
      One appears for each event that a subscription matches. To try it, send a test event from a
      subscription.
    </Empty>
  );
}
