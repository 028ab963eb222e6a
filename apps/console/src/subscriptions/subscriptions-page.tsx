import type { ReactNode } from "react";
import { Link } from "wouter";
import { formatCount, formatShare } from "../ui/format.ts";
import { Page, Tags } from "../ui/page.tsx";
import { Empty, Failure, Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { DefaultsButton } from "./defaults-button.tsx";
import { type Health, HealthBadge, useHealth } from "./health.tsx";
import { NewSubscriptionButton } from "./new-subscription.tsx";
import { useSubscriptions } from "./revisions.ts";
import { targetOf } from "./wording.ts";

export function SubscriptionsPage(): ReactNode {
  const subscriptions = useSubscriptions();
  const health = useHealth();
  const ofHealth =
    (show: (health: Health) => ReactNode) =>
    (row: { name: string }): ReactNode => {
      const found = health.data?.find(({ name }) => name === row.name);
      return found ? show(found) : "–";
    };
  return (
    <Page
      title="Subscriptions"
      summary="Where events go, and how each receiver is doing."
      actions={
        <>
          <DefaultsButton />
          <NewSubscriptionButton />
        </>
      }
    >
      {health.error && !subscriptions.error && (
        <Failure error={health.error} title="Health could not be read" />
      )}
      <div className="card">
        <Loaded read={subscriptions}>
          {(rows) =>
            rows.length === 0 ? (
              <Empty icon="target" title="No subscriptions yet">
                A subscription sends the events that you choose to a URL, signed, and retries until they
                arrive.
              </Empty>
            ) : (
              <Table
                rows={rows}
                columns={{
                  subscription: (row) => (
                    <>
                      <Link className="row-link" href={`/subscriptions/${row.name}`}>
                        {row.name}
                      </Link>
                      {row.description && <small className="one-line">{row.description}</small>}
                      <small>{targetOf(row)}</small>
                    </>
                  ),
                  state: ofHealth((one) => <HealthBadge health={one} />),
                  events: ({ event_types }) => <Tags tags={event_types} />,
                  "success, 15 min": ofHealth(({ success_rate }) => formatShare(success_rate)),
                  backlog: ofHealth(({ backlog }) => formatCount(backlog)),
                  incidents: ofHealth(({ open_incidents }) => formatCount(open_incidents)),
                }}
              />
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}
