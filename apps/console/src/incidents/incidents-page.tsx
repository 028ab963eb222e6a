import type { OutputOf } from "@weave-outbox/sdk";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Filter } from "../deliveries/delivery-filters.tsx";
import { explain } from "../deliveries/explanations.ts";
import { CloseAllButton, SendAllButton } from "../remedies/bulk-actions.tsx";
import { ReplayButton } from "../remedies/replay.tsx";
import { useRead } from "../session/requests.ts";
import { useSession } from "../session/session.ts";
import { useSubscriptions } from "../subscriptions/revisions.ts";
import { formatCount } from "../ui/format.ts";
import { Card, Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";

type Group = OutputOf<"listIncidentGroups">["groups"][number];

export function IncidentsPage(): ReactNode {
  const incidents = useRead(["incidents"], (weave) => weave.listIncidentGroups());
  return (
    <Page title="Incidents" summary="Deliveries that are no longer retried, by subscription and cause.">
      <Loaded read={incidents}>
        {({ groups }) => {
          // By name, so that live updates do not move a button from under the pointer.
          const names = [...new Set(groups.map(({ subscription }) => subscription))].sort();
          return names.length === 0 ? (
            <div className="card">
              <Empty icon="check" title="No open incidents">
                A delivery comes here when its retries run out.
              </Empty>
            </div>
          ) : (
            names.map((name) => (
              <SubscriptionIncidents
                key={name}
                name={name}
                groups={groups.filter(({ subscription }) => subscription === name)}
              />
            ))
          );
        }}
      </Loaded>
    </Page>
  );
}

function SubscriptionIncidents({ name, groups }: { name: string; groups: Group[] }): ReactNode {
  const current = useSubscriptions().data?.find((subscription) => subscription.name === name);
  const mayFix = useSession().may("delivery.retry", current);
  const [since] = groups.map(({ oldest_created_at }) => oldest_created_at).sort();
  return (
    <Card
      title={<Link href={`/subscriptions/${name}`}>{name}</Link>}
      aside={mayFix && current?.enabled && <ReplayButton subscription={current} since={since} />}
    >
      {groups
        .map((group) => ({ group, key: new URLSearchParams(filterOf(group)).toString() }))
        .sort((a, b) => a.key.localeCompare(b.key))
        .map(({ group, key }) => (
          <Cause key={key} group={group} mayFix={mayFix} />
        ))}
    </Card>
  );
}

/** The filter that lists exactly this group. */
function filterOf({ subscription, code, http_status, reason }: Group): Filter {
  return {
    subscription,
    status: "incident",
    closed: "false",
    code,
    ...(http_status && { http_status: String(http_status) }),
    ...(reason && { reason }),
  };
}

function Cause({ group, mayFix }: { group: Group; mayFix: boolean }): ReactNode {
  const { code, count, oldest_created_at, last_parked_at } = group;
  const { title, remedy } = explain(group);
  const filter = filterOf(group);
  return (
    <div className="cause">
      <span className="figure bad">{formatCount(count)}</span>
      <div>
        <div className="row">
          <h3>{title}</h3>
          <span className="tags">
            <code>{code}</code>
          </span>
        </div>
        <p>{remedy}</p>
        <small>
          <Link href={`/deliveries/${group.latest_delivery_id}`}>The latest</Link> stopped{" "}
          <Time at={last_parked_at} />. The oldest was queued <Time at={oldest_created_at} />.{" "}
          <Link href={`/deliveries?${new URLSearchParams(filter)}`}>List them</Link>
        </small>
      </div>
      {mayFix && (
        <div className="row">
          <CloseAllButton filter={filter} />
          <SendAllButton filter={filter} className="primary" />
        </div>
      )}
    </div>
  );
}
