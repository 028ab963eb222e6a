import { dataText } from "#raw-json";
import { EmitError, explain } from "./emit-error.ts";
import { call, type Value } from "./statement.ts";
import { activeTraceparent } from "./tracing.ts";
import { channelOf, notATransaction, type Transaction } from "./transactions.ts";

export interface EmitRequest {
  /** `tenant/project/environment` by names, or an environment id. */
  scope: string;
  /** Such as `invoice.settled`, `orders/create` or `Push Hook`. */
  type: string;
  /** Any JSON value. A string is sent as a JSON string; ready-made JSON text goes in `rawJson(text)`. */
  data: unknown;
  /** The same key and content gives the same event. Other content is a conflict. */
  idempotencyKey?: string | null;
  /** An ordered subscription gets the events of one key one at a time. */
  orderingKey?: string | null;
  /** Makes a missing project and environment under an existing tenant. */
  createScope?: boolean;
  /** Up to ten labels, such as `order:1042`, by which the event can be found and erased. */
  tags?: readonly string[] | null;
  /** A W3C trace context. It defaults to the active OpenTelemetry span, and null means none. */
  traceparent?: string | null;
}

interface Outcome {
  /** Null if nothing was written, because the statement ran outside the caller's transaction. */
  xid: string | null;
  id: string | null;
}

/** The database transaction in which each `tx` first emitted. Its connection may serve another's later. */
const transactionIds = new WeakMap<Transaction, string>();

/** Records an event in the caller's transaction and returns its id. It is sent only if that commits. */
export function emit(tx: Transaction, request: EmitRequest & { createScope?: false }): Promise<string>;
/** With `createScope`, an event for a deleted project or environment is not stored, and the result is null. */
export function emit(tx: Transaction, request: EmitRequest): Promise<string | null>;
export async function emit(tx: Transaction, request: EmitRequest): Promise<string | null> {
  const args = [...parameters(request), transactionIds.get(tx) ?? null, null];
  const channel = channelOf(tx);
  let outcome: Outcome;
  try {
    // One statement both checks and writes, so no rollback can come between the two.
    [outcome] = (await channel.query(call("weave.emit_in_transaction", args, ["xid", "id"]))) as [Outcome];
  } catch (error) {
    throw explain(error);
  }
  if (!outcome.xid) {
    throw notATransaction(
      "a transaction that has ended or has not begun",
      "an open one, and await emit between its begin and its commit or rollback",
    );
  }
  if (!channel.reusable) transactionIds.set(tx, outcome.xid);
  return outcome.id ?? null;
}

function parameters(request: EmitRequest): (Value | null)[] {
  const { scope, type, data, idempotencyKey, orderingKey, createScope, tags, traceparent, ...rest } = request;
  // A misspelt idempotency key would otherwise be dropped in silence.
  const [unknown] = Object.keys(rest);
  if (unknown) {
    throw new EmitError(
      "WV-VALIDATION",
      `emit has no option ${unknown}. It takes scope, type, data, idempotencyKey, orderingKey, createScope, tags and traceparent.`,
    );
  }
  return [
    text("scope", scope),
    text("type", type),
    // Bound as text, because drivers serialize again what they take for a json parameter.
    dataText(data),
    text("idempotencyKey", idempotencyKey),
    text("orderingKey", orderingKey),
    Boolean(createScope),
    tagList(tags),
    bindableTraceparent(traceparent === undefined ? activeTraceparent() : traceparent),
  ];
}

/** JSON text, since the libraries do not agree on how to bind an array. */
function tagList(tags: EmitRequest["tags"]): string | null {
  if (tags === undefined || tags === null) return null;
  if (!Array.isArray(tags)) throw new EmitError("WV-VALIDATION", "tags must be an array of strings.");
  return JSON.stringify(Array.from(tags, (tag) => text("a tag", tag)));
}

/** The database ignores one that is not valid, so this leaves out only what could fail on the way there. */
function bindableTraceparent(given: unknown): string | null {
  return typeof given === "string" && /^[\t -~]+$/.test(given) ? given : null;
}

/** Refuses what no driver can bind as text. The database checks the rest. */
function text(option: string, value: unknown): string | null {
  if (value === undefined || value === null) return null;
  // A number stands for its digits. An object would become a key that many share, or in drizzle, SQL.
  if (!["string", "number", "bigint"].includes(typeof value)) {
    throw new EmitError("WV-VALIDATION", `${option} must be a string.`);
  }
  const string = String(value);
  if (string.includes("\0") || !string.isWellFormed()) {
    throw new EmitError(
      "WV-VALIDATION",
      `${option} holds a NUL character or a lone surrogate, which PostgreSQL cannot store. Remove or encode it.`,
    );
  }
  return string;
}
