import type { UseQueryResult } from "@tanstack/react-query";
import type { OutputOf } from "@weave-outbox/sdk";
import { useRead } from "../session/requests.ts";

export const periods = { hour: "Last hour", day: "24 hours", week: "7 days" };
export type Period = keyof typeof periods;

export type StatisticsRead = UseQueryResult<OutputOf<"readStatistics">>;

export function useStatistics(period: Period, subscription?: string): StatisticsRead {
  return useRead(
    ["statistics", period, subscription],
    (weave) => weave.readStatistics({ period, subscription }),
    {
      everyMs: period === "week" ? 30_000 : 5_000,
    },
  );
}
