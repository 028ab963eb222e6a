import type { ReactNode } from "react";
import { Link } from "wouter";
import { LatestDeliveries } from "../deliveries/delivery-table.tsx";
import { Charts } from "../overview/activity.tsx";
import { Figures } from "../overview/figures.tsx";
import { useStatistics } from "../overview/statistics.ts";
import { everyItem, useRead } from "../session/requests.ts";
import { type Subscription, useSession } from "../session/session.ts";
import { formatDuration } from "../ui/format.ts";
import { Card, Facts, Page, Tags } from "../ui/page.tsx";
import { Callout, Failure, Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { concernOf, type Health, HealthBadge, useHealthOf } from "./health.tsx";
import { describeRetries, formats, targetOf } from "./revisions.ts";
import { SecretCard } from "./secret.tsx";
import { SubscriptionActions } from "./subscription-actions.tsx";

export function SubscriptionPage({ name }: { name: string }): ReactNode {
  const { may } = useSession();
  const current = useRead(["subscription", name], (weave) => weave.readSubscription(name));
  const health = useHealthOf(name);
  return (
    <Page
      title={current.data?.name ?? name}
      parent={{ title: "Subscriptions", path: "/subscriptions" }}
      badge={health.data && <HealthBadge health={health.data} />}
      summary={current.data && targetOf(current.data)}
      actions={
        current.data && (
          <SubscriptionActions subscription={current.data} hasBacklog={Boolean(health.data?.backlog)} />
        )
      }
    >
      <Loaded read={current}>
        {(subscription) => (
          <>
            {health.error && !current.error && (
              <Failure error={health.error} title="Health could not be read" />
            )}
            {health.data && <Concern health={health.data} />}
            {may("delivery.read", subscription) && <Activity name={subscription.name} health={health.data} />}
            <div className="columns">
              <Revisions name={subscription.name} />
              <div className="stack">
                <Settings subscription={subscription} />
                {subscription.url && may("subscription.manage", subscription) && <SecretCard name={name} />}
              </div>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Concern({ health }: { health: Health }): ReactNode {
  const concern = concernOf(health);
  return (
    concern && (
      <Callout tone={health.state === "failing" ? "bad" : "warn"}>
        {concern} {health.next_probe_at && "Sending has slowed to single probes until one is accepted. "}
        {health.open_incidents > 0 && <Link href="/incidents">See the incidents</Link>}
      </Callout>
    )
  );
}

function Activity({ name, health }: { name: string; health?: Health }): ReactNode {
  const statistics = useStatistics("day", name);
  return (
    <>
      <h2 className="eyebrow">The last 24 hours</h2>
      <Figures statistics={statistics} health={health && [health]} />
      <Charts statistics={statistics} />
      <LatestDeliveries subscription={name} />
    </>
  );
}

function Settings({ subscription }: { subscription: Subscription }): ReactNode {
  const { event_types, format, statuses, timeout_seconds, rate_limit_per_second, ordered } = subscription;
  return (
    <Card title="Settings">
      <Facts
        facts={{
          Events: <Tags tags={event_types} />,
          Format: formats[format],
          Accepts: statuses?.join(", ") ?? "Any 2xx",
          Retries: describeRetries(subscription),
          Timeout: timeout_seconds && formatDuration(timeout_seconds),
          "Rate limit": rate_limit_per_second && `${rate_limit_per_second} a second`,
          Order: ordered && "One at a time for each key",
        }}
      />
    </Card>
  );
}

function Revisions({ name }: { name: string }): ReactNode {
  const revisions = useRead(
    ["revisions", name],
    (weave) => everyItem(weave.listSubscriptions({ name, limit: 100 })),
    { everyMs: 15_000 },
  );
  return (
    <Card title="Revisions">
      <Loaded read={revisions}>
        {(rows) => (
          <Table
            rows={rows}
            columns={{
              revision: (row) => (
                <>
                  <strong>Revision {row.revision}</strong>
                  <small>{targetOf(row)}</small>
                </>
              ),
              events: ({ event_types }) => <Tags tags={event_types} />,
              saved: ({ created_at, portal }) => (
                <>
                  <Time at={created_at} />
                  {portal && <small>in the portal</small>}
                </>
              ),
            }}
          />
        )}
      </Loaded>
    </Card>
  );
}
