import type { BulkResult, OperationName, OutputOf } from "@weave-outbox/sdk";

/** How a flag's or an argument's text becomes a value in the request. */
export type FieldKind =
  | "text"
  | "number"
  | "list"
  | "texts"
  | "numbers"
  | "headers"
  | "pairs"
  | "nulls"
  | "object"
  | "data"
  | "data-file"
  | "secret-file"
  | "pem-file";

export interface Field {
  /** As commander writes a flag, or `<name>` or `[name]` for an argument. */
  usage: string;
  description: string;
  kind: FieldKind;
  /** Dotted, from the root of the body or query. Empty for the root itself. */
  path: string;
}

export interface RemoteCommand {
  name: string;
  summary: string;
  operation: OperationName;
  /** What stands for `{id}` in the route: `<required>` or `[optional]`. */
  id?: string;
  /** Used when an optional id is given. */
  withId?: OperationName;
  /** Used with `--all-projects`. */
  tenantWide?: OperationName;
  /** Used with `--platform`. */
  platform?: OperationName;
  /** A scope flag that must be typed, since the profile's own would be too easy to destroy. */
  mustName?: "project" | "environment";
  fields?: Field[];
  /** A body that no flag changes. */
  body?: Record<string, unknown>;
  /** The columns of a list's table. A command that has them is a list. */
  columns?: string[];
  /** For a list that is empty only when its argument is wrong: the error to give. */
  whenEmpty?(argument: string): string;
  /** What to print in place of the record's fields, unless JSON is asked for. It must be safe for a terminal. */
  text?(answer: object, isDryRun: boolean): string;
  /** What to tell the person after this answer, if anything. */
  advice?(answer: Partial<BulkResult & OutputOf<"revealSecret">> & { id?: string }): string | undefined;
  /** What follows the command's name in each example. */
  examples: string[];
}

export interface Family {
  name: string;
  summary: string;
  commands: RemoteCommand[];
}

/** Unless given, the path is the flag's name in snake case. */
export function field(usage: string, description: string, kind: FieldKind = "text", path?: string): Field {
  const name = usage.replace(/^(--no-|--|\[|<)([\w-]+).*/, "$2");
  return { usage, description, kind, path: path ?? name.replaceAll("-", "_") };
}

export const dryRun = field("--dry-run", "report what would change, and change nothing");

export const createScope = field("--create-scope", "create the project and environment if they do not exist");

const paging = [
  field("--limit <count>", "the page size, from 1 to 100 (default: 50)", "number"),
  field("--cursor <cursor>", "continue from the next_cursor of the previous page"),
];

export function list(
  operation: OperationName,
  summary: string,
  columns: string,
  more: Partial<RemoteCommand> = {},
): RemoteCommand {
  const fields = [...(more.fields ?? []), ...paging];
  const examples = ["--all --output json"];
  return { name: "list", summary, operation, columns: columns.split(" "), examples, ...more, fields };
}

/** A command about one thing, which its argument names. */
export function onOne(
  name: string,
  id: string,
  operation: OperationName,
  summary: string,
  more: Partial<RemoteCommand> = {},
): RemoteCommand {
  const examples = [id.toUpperCase().replaceAll("-", "_")];
  return { name, summary, operation, id: `<${id}>`, examples, ...more };
}
