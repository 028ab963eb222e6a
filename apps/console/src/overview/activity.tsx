import { lazy, type ReactNode, Suspense } from "react";
import { Card } from "../ui/page.tsx";
import { Empty, Loaded, Loading } from "../ui/states.tsx";
import type { StatisticsRead } from "./statistics.ts";

// The chart library is most of the script, and the figures need not wait for it.
const Chart = lazy(() => import("./charts.tsx").catch(() => ({ default: ChartFailure })));

function ChartFailure(): ReactNode {
  return (
    <Empty icon="warning" title="The chart could not be loaded">
      Reload the page to try again.
    </Empty>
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
