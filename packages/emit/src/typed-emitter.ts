import { type DataOf, describeMismatch, type EventSchemas, schemaOf } from "#event-schemas";
import { RawJson } from "#raw-json";
import { type CatalogueEntry, catalogueEntry, type EventTypeDetails } from "./catalogue.ts";
import { type EmitRequest, emit } from "./emit.ts";
import { EmitError } from "./emit-error.ts";
import type { Transaction } from "./transactions.ts";

export type TypedEmitRequest<Schemas extends EventSchemas> = Omit<EmitRequest, "type" | "data"> &
  { [Type in keyof Schemas & string]: { type: Type; data: DataOf<Schemas[Type]> | RawJson } }[keyof Schemas &
    string];

export interface Emitter<Schemas extends EventSchemas> {
  /** Like `emit`, once the type and the data have been checked. It sends what the schema returns. */
  emit(tx: Transaction, request: TypedEmitRequest<Schemas> & { createScope?: false }): Promise<string>;
  emit(tx: Transaction, request: TypedEmitRequest<Schemas>): Promise<string | null>;
  /** The input of `saveEventTypes`, and of `weave event-types sync`. Details override what the schemas say. */
  catalogue(details?: { [Type in keyof Schemas]?: EventTypeDetails<DataOf<Schemas[Type]>> }): {
    event_types: CatalogueEntry[];
  };
}

/** Takes a Standard Schema, such as zod's, for each event type. */
export function createEmitter<Schemas extends EventSchemas>(schemas: Schemas): Emitter<Schemas> {
  for (const [type, schema] of Object.entries(schemas)) {
    if (typeof schema?.["~standard"]?.validate !== "function") {
      throw new TypeError(
        `The schema of ${type} is not a Standard Schema. Give one such as z.object({ … }).`,
      );
    }
  }

  async function emitChecked(tx: Transaction, request: EmitRequest): Promise<string | null> {
    const { type, data } = request;
    const schema = schemaOf(schemas, type);
    if (!schema) {
      throw new EmitError(
        "WV-VALIDATION",
        `This emitter has no event type ${type}. Check its spelling, or add it to the map.`,
      );
    }
    const isRaw = data instanceof RawJson;
    const pending = schema["~standard"].validate(isRaw ? data.parse() : data);
    // Waiting when there is no need would let the caller's commit get ahead of the statement.
    const checked = "then" in pending ? await pending : pending;
    if (checked.issues) throw new EmitError("WV-VALIDATION", describeMismatch(type, checked.issues));
    // The schema's result lacks the fields that it strips, which must not reach a customer.
    return emit(tx, { ...request, data: isRaw ? data : checked.value });
  }

  return {
    emit: emitChecked as Emitter<Schemas>["emit"],
    catalogue: (details = {}) => ({
      event_types: Object.entries(schemas).map(([name, schema]) =>
        catalogueEntry(name, schema, details[name]),
      ),
    }),
  };
}
