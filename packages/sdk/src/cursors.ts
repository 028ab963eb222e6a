import type { OutputOf } from "#core";

export interface Page<Item> {
  items: Item[];
  next_cursor: string | null;
}

/** Await it for one page, or iterate it for the items of every page. */
export type Listing<Item> = Promise<Page<Item>> & AsyncIterable<Item>;

export type BulkResult = OutputOf<"retryDeliveries">;

export interface BulkOptions {
  /** Called after each request with the totals so far, whose `next_cursor` resumes the call. */
  onProgress?: (totals: BulkResult) => void;
}

type Continue<Result> = (cursor: string) => Promise<Result>;

export function listing<Item>(first: Promise<Page<Item>>, next: Continue<Page<Item>>): Listing<Item> {
  return Object.assign(first, {
    async *[Symbol.asyncIterator](): AsyncGenerator<Item> {
      let page = await first;
      yield* page.items;
      while (page.next_cursor !== null) {
        page = await next(page.next_cursor);
        yield* page.items;
      }
    },
  });
}

export function isBulkResult(result: unknown): result is BulkResult {
  return Object.hasOwn(result as object, "processed");
}

export async function finishBulk(
  first: BulkResult,
  next: Continue<BulkResult>,
  { onProgress }: BulkOptions,
): Promise<BulkResult> {
  let totals = first;
  onProgress?.(totals);
  while (totals.next_cursor !== null) {
    totals = addStep(totals, await next(totals.next_cursor));
    onProgress?.(totals);
  }
  return totals;
}

function addStep(totals: BulkResult, step: BulkResult): BulkResult {
  const skipped = { ...totals.skipped };
  for (const [reason, count] of Object.entries(step.skipped))
    skipped[reason] = (skipped[reason] ?? 0) + count;
  return { ...step, processed: totals.processed + step.processed, skipped };
}
