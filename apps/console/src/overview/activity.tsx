import type { UseQueryResult } from "@tanstack/react-query";
import type { OutputOf } from "@weave-outbox/sdk";
import { lazy, type ReactNode, Suspense } from "react";
import { useRead } from "../session/requests.ts";
import type { Health } from "../subscriptions/health.tsx";
import { counted, formatCount, formatLatency, formatShare, formatSpan } from "../ui/format.ts";
import { Card } from "../ui/page.tsx";
import { Empty, Loaded, Loading } from "../ui/states.tsx";

// The chart library is most of the script, and the figures need not wait for it.
const Chart = lazy(() => import("./charts.tsx").catch(() => ({ default: ChartFailure })));

function ChartFailure(): ReactNode {
  return (
    <Empty icon="warning" title="The chart could not be loaded">
      Reload the page to try again.
    </Empty>
  );
}

export const periods = { hour: "Last hour", day: "24 hours", week: "7 days" };
export type Period = keyof typeof periods;

type StatisticsRead = UseQueryResult<OutputOf<"readStatistics">>;

export function useStatistics(period: Period, subscription?: string): StatisticsRead {
  return useRead(
    ["statistics", period, subscription],
    (weave) => weave.readStatistics({ period, subscription }),
    {
      everyMs: period === "week" ? 30_000 : 5_000,
    },
  );
}

function Figure({
  label,
  value,
  note,
  alarming,
}: {
  label: string;
  value?: string;
  note?: string;
  alarming?: boolean;
}): ReactNode {
  return (
    <div>
      <dt>{label}</dt>
      <dd className={alarming ? "figure bad" : "figure"}>{value ?? "–"}</dd>
      <dd className="muted">{note}</dd>
    </div>
  );
}

export function Figures({
  statistics: { data },
  health,
}: {
  statistics: StatisticsRead;
  health?: Health[];
}): ReactNode {
  const attempts = data ? data.acknowledged + data.failed : 0;
  const total = (key: "backlog" | "open_incidents"): number =>
    health?.reduce((sum, one) => sum + one[key], 0) ?? 0;
  const oldest = Math.max(0, ...(health ?? []).map(({ oldest_age_seconds }) => oldest_age_seconds ?? 0));
  return (
    <dl className="card figures">
      <Figure
        label="Delivered"
        value={data && formatCount(data.acknowledged)}
        note={data && `of ${counted(attempts, "attempt")}`}
      />
      <Figure
        label="Success rate"
        value={data && formatShare(attempts ? data.acknowledged / attempts : null)}
        note={data && counted(data.failed, "failed attempt")}
      />
      <Figure
        label="Response time"
        value={data && formatLatency(data.mean_latency_ms)}
        note="mean per attempt"
      />
      <Figure
        label="Backlog"
        value={health && formatCount(total("backlog"))}
        note={
          health &&
          (total("backlog") ? `oldest is ${formatSpan(Math.round(oldest))} old` : "nothing is waiting")
        }
      />
      <Figure
        label="Open incidents"
        value={health && formatCount(total("open_incidents"))}
        note={health && (total("open_incidents") ? "no longer retried" : "nothing to mend")}
        alarming={total("open_incidents") > 0}
      />
    </dl>
  );
}

const legend = (
  <>
    <span className="legend delivered">Delivered</span>
    <span className="legend failed">Failed</span>
  </>
);

export function Charts({ statistics }: { statistics: StatisticsRead }): ReactNode {
  const chart = (measure: "attempts" | "latency"): ReactNode => (
    <div className="chart">
      <Loaded read={statistics}>
        {(data) =>
          data.acknowledged + data.failed === 0 ? (
            <Empty icon="chart" title="No attempts in this period">
              They appear here within seconds.
            </Empty>
          ) : (
            <Suspense fallback={<Loading />}>
              <Chart statistics={data} measure={measure} />
            </Suspense>
          )
        }
      </Loaded>
    </div>
  );
  return (
    <div className="columns">
      <Card title="Delivery attempts" aside={legend}>
        {chart("attempts")}
      </Card>
      <Card title="Response time">{chart("latency")}</Card>
    </div>
  );
}
