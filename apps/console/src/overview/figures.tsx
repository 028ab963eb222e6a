import type { ReactNode } from "react";
import type { Health } from "../subscriptions/health.tsx";
import { counted, formatAge, formatCount, formatLatency, formatShare } from "../ui/format.ts";
import type { StatisticsRead } from "./statistics.ts";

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
  statistics,
  health,
}: {
  statistics: StatisticsRead;
  health?: Health[];
}): ReactNode {
  return (
    <dl className="card figures">
      <TrafficFigures statistics={statistics} />
      <BacklogFigures health={health} />
    </dl>
  );
}

export function TrafficFigures({ statistics: { data } }: { statistics: StatisticsRead }): ReactNode {
  const attempts = data ? data.acknowledged + data.failed : 0;
  return (
    <>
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
    </>
  );
}

function BacklogFigures({ health }: { health?: Health[] }): ReactNode {
  const total = (key: "backlog" | "open_incidents"): number =>
    health?.reduce((sum, one) => sum + one[key], 0) ?? 0;
  const oldest = Math.max(0, ...(health ?? []).map(({ oldest_age_seconds }) => oldest_age_seconds ?? 0));
  return (
    <>
      <Figure
        label="Backlog"
        value={health && formatCount(total("backlog"))}
        note={health && (total("backlog") ? `oldest is ${formatAge(oldest)} old` : "nothing is waiting")}
      />
      <Figure
        label="Open incidents"
        value={health && formatCount(total("open_incidents"))}
        note={health && (total("open_incidents") ? "no longer retried" : "none is parked")}
        alarming={total("open_incidents") > 0}
      />
    </>
  );
}
