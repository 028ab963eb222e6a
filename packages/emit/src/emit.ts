import { dataText } from "#raw-json";
import { EmitError, explain } from "./emit-error.ts";
import { queryIn, type Transaction } from "./transactions.ts";

export interface EmitRequest {
  /** `tenant/project/environment` by names, or an environment id. */
  scope: string;
  /** Dotted words, such as `invoice.settled`. */
  type: string;
  /** Any JSON value. A string is sent as a JSON string; ready-made JSON text goes in `rawJson(text)`. */
  data: unknown;
  /** The same key and content gives the same event. Other content is a conflict. */
  idempotencyKey?: string | null;
  /** An ordered subscription gets the events of one key one at a time. */
  orderingKey?: string | null;
  /** Makes a missing project and environment under an existing tenant. */
  createScope?: boolean;
}

// The data is bound as text, because drivers serialize again what they take for a json parameter.
const statement =
  "select weave.emit($1::text, $2::text, $3::text::json, $4::text, $5::text, $6::boolean)::text as id";

/** Records an event in the caller's transaction and answers its id. It is sent only if that commits. */
export async function emit(tx: Transaction, request: EmitRequest): Promise<string> {
  const values = parameters(request);
  try {
    const [row] = (await queryIn(tx, statement, values)) as [{ id: string }];
    return row.id;
  } catch (error) {
    throw explain(error);
  }
}

function parameters(request: EmitRequest): unknown[] {
  const { scope, type, data, idempotencyKey, orderingKey, createScope, ...rest } = request;
  // A misspelt idempotency key would otherwise be dropped in silence.
  const [unknown] = Object.keys(rest);
  if (unknown) {
    throw new EmitError(
      "WV-VALIDATION",
      `emit has no option ${unknown}. It takes scope, type, data, idempotencyKey, orderingKey and createScope.`,
    );
  }
  return [scope, type, dataText(data), idempotencyKey ?? null, orderingKey ?? null, createScope ?? false];
}
