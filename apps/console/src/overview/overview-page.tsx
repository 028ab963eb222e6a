import type { ReactNode } from "react";
import { Link } from "wouter";
import { LatestDeliveries } from "../deliveries/delivery-table.tsx";
import { worded } from "../portal/place.ts";
import { concernOf, HealthBadge, useHealth } from "../subscriptions/health.tsx";
import { NewSubscriptionButton } from "../subscriptions/new-subscription.tsx";
import { Choice } from "../ui/form.tsx";
import { formatCount, formatShare } from "../ui/format.ts";
import { Card, Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { Charts } from "./activity.tsx";
import { TroubleElsewhere, useTroubleElsewhere } from "./elsewhere.tsx";
import { Figures } from "./figures.tsx";
import { periods, usePeriod, useStatistics } from "./statistics.ts";

export function OverviewPage(): ReactNode {
  const [period, setPeriod] = usePeriod();
  const elsewhere = useTroubleElsewhere();
  const statistics = useStatistics(period);
  const health = useHealth();
  return (
    <Page
      title="Overview"
      summary="What was sent, how receivers responded, and what needs fixing."
      actions={
        <>
          <Choice label="Period" options={periods} value={period} onChange={setPeriod} />
          {health.data?.length === 0 && <NewSubscriptionButton />}
        </>
      }
    >
      <TroubleElsewhere {...elsewhere} />
      <Figures statistics={statistics} health={health.data} />
      <Charts statistics={statistics} />
      <Card title="Needs attention" aside={<Link href="/subscriptions">All subscriptions</Link>}>
        <Loaded read={health}>
          {(all) => {
            const rows = all
              .filter(concernOf)
              .sort((a, b) => b.open_incidents - a.open_incidents)
              .map((one) => ({ ...one, id: one.destination_id }));
            if (all.length === 0) {
              return (
                <Empty icon="target" title="No subscriptions yet">
                  Events are sent once a <Link href="/subscriptions">subscription</Link> matches them.
                </Empty>
              );
            }
            if (rows.length === 0) {
              return (
                <Empty
                  icon="check"
                  title={elsewhere.isClear ? "All is well" : "Nothing needs attention here"}
                >
                  No subscription{worded(" in this environment", "")} is failing, paused or has an open
                  incident.
                </Empty>
              );
            }
            return (
              <Table
                rows={rows}
                columns={{
                  subscription: ({ name }) => (
                    <Link className="row-link" href={`/subscriptions/${name}`}>
                      {name}
                    </Link>
                  ),
                  state: (one) => <HealthBadge health={one} />,
                  why: concernOf,
                  "success, 15 min": ({ success_rate }) => formatShare(success_rate),
                  backlog: ({ backlog }) => formatCount(backlog),
                  incidents: ({ open_incidents }) => formatCount(open_incidents),
                }}
              />
            );
          }}
        </Loaded>
      </Card>
      <LatestDeliveries />
    </Page>
  );
}
