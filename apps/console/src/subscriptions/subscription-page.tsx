import type { ReactNode } from "react";
import { Link } from "wouter";
import { LatestDeliveries } from "../deliveries/delivery-table.tsx";
import { Charts } from "../overview/activity.tsx";
import { Figures } from "../overview/figures.tsx";
import { useStatistics } from "../overview/statistics.ts";
import { BeyondOfferCallout } from "../portal/beyond-offer.tsx";
import { useSession } from "../session/session.ts";
import { Page } from "../ui/page.tsx";
import { Callout, Failure, Loaded } from "../ui/states.tsx";
import { concernOf, type Health, HealthBadge, useHealthOf } from "./health.tsx";
import { HistoryCard } from "./history-card.tsx";
import { useSubscription } from "./revisions.ts";
import { SecretCard } from "./secret-card.tsx";
import { SettingsCard } from "./settings-card.tsx";
import { SubscriptionActions } from "./subscription-actions.tsx";
import { DisabledCallout } from "./switches.tsx";
import { targetOf } from "./wording.ts";

export function SubscriptionPage({ name }: { name: string }): ReactNode {
  const { may } = useSession();
  const current = useSubscription(name);
  const health = useHealthOf(name);
  return (
    <Page
      title={current.data?.name ?? name}
      parent={{ title: "Subscriptions", path: "/subscriptions" }}
      badge={health.data && <HealthBadge health={health.data} />}
      summary={current.data && targetOf(current.data)}
      actions={
        current.data && (
          <SubscriptionActions
            subscription={current.data}
            hasUnsent={Boolean(health.data?.backlog || health.data?.open_incidents)}
          />
        )
      }
    >
      <Loaded read={current}>
        {(subscription) => (
          <>
            {health.error && !current.error && (
              <Failure error={health.error} title="Health could not be read" />
            )}
            {!subscription.enabled && <DisabledCallout subscription={subscription} />}
            <BeyondOfferCallout subscription={subscription} />
            {health.data && <Concern health={health.data} />}
            {may("delivery.read", subscription) && <Activity name={subscription.name} health={health.data} />}
            <div className="columns">
              <HistoryCard name={subscription.name} />
              <div className="stack">
                <SettingsCard subscription={subscription} />
                {subscription.url && may("subscription.manage", subscription) && (
                  <SecretCard subscription={subscription} />
                )}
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
        {concern}{" "}
        {health.next_probe_at && "Only one delivery is tried at a time until the receiver accepts one. "}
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
