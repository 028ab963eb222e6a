import type { OutputOf } from "@weave-outbox/sdk";
import type { ComponentProps, ReactNode } from "react";
import { Area, Bar, CartesianGrid, ComposedChart, Tooltip, XAxis, YAxis } from "recharts";
import { formatCompact, formatCount, formatLatency, formatMoment } from "../ui/format.ts";

type Statistics = OutputOf<"readStatistics">;

interface Props {
  statistics: Statistics;
  measure: "attempts" | "latency";
}

const axis = { axisLine: false, tickLine: false, tick: { fill: "var(--muted)", fontSize: 12 } };
const still = { isAnimationActive: false };
const clock = { hour: "2-digit", minute: "2-digit" } as const;
const tooltip: ComponentProps<typeof Tooltip> = {
  ...still,
  wrapperClassName: "chart-tooltip",
  contentStyle: { background: "var(--surface)", border: "1px solid var(--line)" },
  itemStyle: { color: "var(--text)", padding: 0 },
  cursor: { stroke: "var(--control-line)" },
  labelFormatter: (start) => formatMoment(String(start), { weekday: "short", ...clock }),
};

export default function Chart({ statistics: { buckets, bucket_seconds }, measure }: Props): ReactNode {
  const isLatency = measure === "latency";
  const spansDays = (buckets.length - 1) * bucket_seconds > 86_400;
  return (
    <ComposedChart
      responsive
      width="100%"
      height="100%"
      data={buckets}
      margin={{ top: 8, right: 4 }}
      barCategoryGap="18%"
      aria-label={isLatency ? "Mean response time over time" : "Attempts over time, by outcome"}
    >
      <CartesianGrid vertical={false} stroke="var(--line)" />
      <XAxis
        {...axis}
        dataKey="start"
        minTickGap={44}
        tickFormatter={(start) => formatMoment(start, spansDays ? { weekday: "short", ...clock } : clock)}
      />
      <YAxis
        {...axis}
        width={isLatency ? 58 : 44}
        allowDecimals={false}
        tickFormatter={isLatency ? formatLatency : formatCompact}
      />
      <Tooltip {...tooltip} formatter={(value) => (isLatency ? formatLatency : formatCount)(Number(value))} />
      {isLatency ? (
        <Area
          {...still}
          name="Mean"
          dataKey="mean_latency_ms"
          type="monotone"
          dot={buckets.some((bucket) => bucket.mean_latency_ms === null) && { r: 2, fillOpacity: 1 }}
          stroke="var(--accent-text)"
          strokeWidth={2}
          fill="var(--accent-text)"
          fillOpacity={0.08}
        />
      ) : (
        <>
          <Bar
            {...still}
            name="Delivered"
            dataKey="acknowledged"
            stackId="attempts"
            fill="var(--chart-delivered)"
          />
          <Bar {...still} name="Failed" dataKey="failed" stackId="attempts" fill="var(--chart-failed)" />
        </>
      )}
    </ComposedChart>
  );
}
