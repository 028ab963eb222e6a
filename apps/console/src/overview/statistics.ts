import type { UseQueryResult } from "@tanstack/react-query";
import type { OutputOf } from "@weave-outbox/sdk";
import { useSearchParams } from "wouter";
import { useRead } from "../session/requests.ts";

export const periods = { hour: "Last hour", day: "24 hours", week: "7 days" };
export type Period = keyof typeof periods;

export type StatisticsRead = UseQueryResult<OutputOf<"readStatistics">>;

/** The period in the page's address. */
export function usePeriod(): [Period, (period: Period) => void] {
  const [search, setSearch] = useSearchParams();
  const period = (Object.keys(periods) as Period[]).find((known) => known === search.get("period")) ?? "day";
  return [period, (period) => setSearch({ period })];
}

const pace = (period: Period): { everyMs: number } => ({ everyMs: period === "week" ? 30_000 : 5_000 });

export function useStatistics(period: Period, subscription?: string): StatisticsRead {
  return useRead(
    ["statistics", period, subscription],
    (weave) => weave.readStatistics({ period, subscription }),
    pace(period),
  );
}

export function useTenantStatistics(period: Period): StatisticsRead {
  return useRead(
    ["tenant statistics", period],
    (weave) => weave.readTenantStatistics({ period }),
    pace(period),
  );
}
