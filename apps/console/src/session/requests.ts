import { type UseQueryResult, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import type { WeaveClient } from "@weave-outbox/sdk";
import { useRef, useState } from "react";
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

interface Endings<Result> {
  onSuccess(result: Result): void;
  onError(error: Error): void;
}

export interface Change<Result, Input> {
  /** Does nothing while it is running. One of the endings is called, even if the caller has left the page. */
  run(input: Input, endings: Endings<Result>): void;
  /** Stays true until the page shows what changed, so that nobody acts on the old state. */
  isRunning: boolean;
}

/** A change, after which everything on the page is read again. */
export function useChange<Result, Input = void>(
  change: (weave: WeaveClient, input: Input) => Promise<Result>,
): Change<Result, Input> {
  const { weave } = useSession();
  const queries = useQueryClient();
  // Nothing is cached, since a response may hold a secret.
  const { mutateAsync } = useMutation({ mutationFn: (input: Input) => change(weave, input), gcTime: 0 });
  const [isRunning, setRunning] = useState(false);
  // State reaches a handler only with the next render, and a second press can come sooner.
  const hasStarted = useRef(false);

  async function run(input: Input, { onSuccess, onError }: Endings<Result>): Promise<void> {
    if (hasStarted.current) return;
    hasStarted.current = true;
    setRunning(true);
    try {
      onSuccess(await mutateAsync(input));
      await queries.invalidateQueries();
    } catch (error) {
      onError(error as Error);
      void queries.invalidateQueries();
    }
    hasStarted.current = false;
    setRunning(false);
  }
  return { run, isRunning };
}

export async function everyItem<Item>(listing: AsyncIterable<Item>): Promise<Item[]> {
  const items: Item[] = [];
  for await (const item of listing) items.push(item);
  return items;
}
