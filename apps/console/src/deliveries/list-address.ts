import { useLocation, useSearch } from "wouter";
import { useHistoryState } from "wouter/use-browser-location";

/** Kept in the history entry of a delivery's page, so that it survives a reload. */
interface WayBack {
  list: string;
}

/** The list that this page was opened from, with its filters and its place. */
export function useListAddress(): string {
  return useHistoryState<WayBack | null>()?.list ?? "/deliveries";
}

/** The state for a link to a delivery. */
export function useWayBack(): WayBack {
  const [location] = useLocation();
  const search = new URLSearchParams(useSearch()).toString();
  const earlier = useListAddress();
  return { list: location === "/deliveries" && search ? `/deliveries?${search}` : earlier };
}
