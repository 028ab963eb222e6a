import type { UseQueryResult } from "@tanstack/react-query";
import type { OutputOf } from "@weave-outbox/sdk";
import { type ReactNode, useState } from "react";
import { customerOf, PlaceLink } from "../search/place-link.tsx";
import { useRead } from "../session/requests.ts";
import { concernOf, type Health, HealthBadge } from "../subscriptions/health.tsx";
import { formatCount } from "../ui/format.ts";
import { Card } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Pager, Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

// Listed apart, so that a long list of old incidents cannot hide an endpoint that is down.
export const failingStates: Health["state"][] = ["failing", "blocked"];
export const warningStates: Health["state"][] = ["paused", "degraded"];

interface TroubleList {
  read: UseQueryResult<OutputOf<"listTenantSubscriptionHealth">>;
  /** An empty later page, or an old answer, does not show that there is none. */
  isClear: boolean;
  cursor: string | undefined;
  onTurn(cursor: string | undefined): void;
}

function useTroubleList(state: Health["state"][]): TroubleList {
  const [cursor, onTurn] = useState<string>();
  const read = useRead(
    ["trouble", state, cursor],
    (weave) => weave.listTenantSubscriptionHealth({ state, cursor, limit: 10 }),
    { everyMs: 5_000 },
  );
  return { read, isClear: read.data?.items.length === 0 && !cursor && !read.error, cursor, onTurn };
}

export function Trouble(): ReactNode {
  const failing = useTroubleList(failingStates);
  const warning = useTroubleList(warningStates);
  if (failing.isClear && warning.isClear) {
    return (
      <div className="card">
        <Empty icon="check" title="All is well">
          No customer has a subscription that is failing, paused or has an open incident.
        </Empty>
      </div>
    );
  }
  return (
    <>
      <TroubleCard title="Failing endpoints" {...failing} />
      <TroubleCard title="Needs attention" {...warning} />
    </>
  );
}

function TroubleCard({ title, read, isClear, cursor, onTurn }: TroubleList & { title: string }): ReactNode {
  if (isClear) return null;
  return (
    <Card title={title}>
      <Loaded read={read}>
        {({ items, next_cursor }) => (
          <>
            <Table
              rows={items.map((one) => ({ ...one, id: one.destination_id }))}
              columns={{
                customer: (one) => (
                  <PlaceLink className="row-link" place={one} path={`/subscriptions/${one.name}`}>
                    {customerOf(one)}
                  </PlaceLink>
                ),
                subscription: ({ name }) => name,
                state: (one) => <HealthBadge health={one} />,
                why: concernOf,
                "last failure": ({ last_failure }) => last_failure && <Time at={last_failure.at} />,
                backlog: ({ backlog }) => formatCount(backlog),
              }}
            />
            <Pager cursor={cursor} next={next_cursor} labels={["First", "Next"]} onTurn={onTurn} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
