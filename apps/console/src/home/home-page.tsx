import type { ReactNode } from "react";
import { Charts } from "../overview/activity.tsx";
import { TrafficFigures } from "../overview/figures.tsx";
import { type Period, periods, usePeriod, useTenantStatistics } from "../overview/statistics.ts";
import { useSession } from "../session/session.ts";
import { Choice } from "../ui/form.tsx";
import { Page } from "../ui/page.tsx";
import { BulkButtons } from "./bulk-buttons.tsx";
import { Customers } from "./customers.tsx";
import { Trouble } from "./trouble.tsx";

export function HomePage(): ReactNode {
  const { scope, mayEverywhere } = useSession();
  const [period, setPeriod] = usePeriod();
  const seesTraffic = mayEverywhere("delivery.read");
  return (
    <Page
      title="All customers"
      summary={`Everything that you may see in ${scope.split("/")[0]}.`}
      actions={
        <>
          {seesTraffic && <Choice label="Period" options={periods} value={period} onChange={setPeriod} />}
          {mayEverywhere("delivery.retry") && <BulkButtons />}
        </>
      }
    >
      <Trouble />
      {seesTraffic && <Traffic period={period} />}
      <Customers />
    </Page>
  );
}

function Traffic({ period }: { period: Period }): ReactNode {
  const statistics = useTenantStatistics(period);
  return (
    <>
      <dl className="card figures three">
        <TrafficFigures statistics={statistics} />
      </dl>
      <Charts statistics={statistics} />
    </>
  );
}
