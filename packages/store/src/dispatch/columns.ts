import type { SubscriptionKey } from "./subscription-key.ts";

type Plain = string | number | null | undefined;

/**
 * One column of a batch as an array literal, without the escaping that pg does for each element. Only
 * for ids, numbers, base64 and this program's own codes: never for users' text. Trailing nulls are left off,
 * since unnest pads with them.
 */
export function column<Row>(rows: Row[], pick: (row: Row) => Plain): string {
  const values = rows.map((row) => pick(row) ?? "null");
  values.length = values.findLastIndex((value) => value !== "null") + 1;
  return `{${values.join(",")}}`;
}

export function scopeColumns<Row>(rows: Row[], pick: (row: Row) => SubscriptionKey): [string, string] {
  return [column(rows, (row) => pick(row).tenantId), column(rows, (row) => pick(row).environmentId)];
}
