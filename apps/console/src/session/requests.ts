import {
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import type { WeaveClient } from "@weave-outbox/sdk";
import { announce } from "../ui/notices.tsx";
import { useSession } from "./session.ts";

interface ReadOptions {
  /** How often to read again while the tab is visible. */
  everyMs?: number | false;
  enabled?: boolean;
}

export function useRead<Data>(
  queryKey: unknown[],
  read: (weave: WeaveClient) => Promise<Data>,
  { everyMs = 3_000, enabled = true }: ReadOptions = {},
): UseQueryResult<Data> {
  const { weave } = useSession();
  return useQuery({
    queryKey,
    queryFn: ({ signal }) => read(weave.with({ signal })),
    refetchInterval: everyMs,
    enabled,
  });
}

/** A change, after which everything on the page is read again. `done` is what to announce. */
export function useChange<Result, Input = void>(
  change: (weave: WeaveClient, input: Input) => Promise<Result>,
  done?: string,
): UseMutationResult<Result, Error, Input> {
  const { weave } = useSession();
  const queries = useQueryClient();
  return useMutation({
    mutationFn: (input) => change(weave, input),
    onSuccess: () => done && announce(done),
    onSettled: () => void queries.invalidateQueries(),
    // An answer may hold a secret.
    gcTime: 0,
  });
}

export async function everyItem<Item>(listing: AsyncIterable<Item>): Promise<Item[]> {
  const items: Item[] = [];
  for await (const item of listing) items.push(item);
  return items;
}
