import { stringifyKeepingData } from "@weave-outbox/core/json";
import { visibleText } from "@weave-outbox/core/visible-text";
import type { Page } from "@weave-outbox/sdk";
import table from "text-table";
import type { PlatformFlags } from "../commands/shared-flags.ts";

type Format = PlatformFlags["output"];

/** For the person, so kept out of what a pipe receives. */
export function note(text: string): void {
  console.error(visibleText(text));
}

export function printList(page: Page<object>, columns: string[], format: Format): void {
  if (format === "json") {
    console.log(stringifyKeepingData(page));
    return;
  }
  if (page.items.length > 0) console.log(rows(page.items, columns));
  else note("Nothing to show.");
  if (page.next_cursor !== null) note(`There is more: add --all, or --cursor ${page.next_cursor}`);
}

export function printRecord(record: object, format: Format): void {
  console.log(format === "json" ? stringifyKeepingData(record) : describe(record));
}

/** A line for each field, and then a table for each field that is a list of records. */
function describe(record: object): string {
  const entries = Object.entries(record).sort(([a], [b]) => rank(a) - rank(b));
  const fields = entries
    .filter(([, value]) => !isRecordList(value))
    .flatMap(([key, value]) => linesOf(key, value).map((line, n) => [n === 0 ? key : "", cell(line)]));
  const lists = entries
    .filter(([, value]) => isRecordList(value))
    .map(([key, items]) => `${key}:\n${rows(items, Object.keys(items[0]))}`);
  return [table(fields), ...lists].filter(Boolean).join("\n\n");
}

function linesOf(key: string, value: unknown): unknown[] {
  return key === "description" && typeof value === "string" ? value.split(/\r?\n/) : [value];
}

/** What identifies a record comes first, and what must be copied now comes last. */
function rank(key: string): number {
  return { id: -2, name: -1, secret: 1, token: 1 }[key] ?? 0;
}

function isRecordList(value: unknown): boolean {
  return Array.isArray(value) && typeof value[0] === "object";
}

function rows(items: object[], columns: string[]): string {
  const heading = columns.map((column) => column.replace(".", "_").toUpperCase());
  return table([
    heading,
    ...items.map((item) =>
      columns.map((column) =>
        cell(column.split(".").reduce((value, key) => value && Reflect.get(value, key), item)),
      ),
    ),
  ]);
}

function cell(value: unknown): string {
  if (value === null || value === undefined) return "-";
  if (Array.isArray(value)) return value.map(cell).join(",") || "-";
  if (typeof value === "number") return String(Number(value.toFixed(3)));
  return visibleText(typeof value === "object" ? stringifyKeepingData(value) : String(value));
}
