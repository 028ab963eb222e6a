import { type DataOf, describeMismatch, type EventSchemas, schemaOf } from "#event-schemas";
import type { WebhookEvent } from "./verify.ts";

/** A union in which checking `type` narrows `data`. */
export type TypedEvent<Schemas extends EventSchemas> = {
  [Type in keyof Schemas & string]: WebhookEvent<DataOf<Schemas[Type]>> & { type: Type };
}[keyof Schemas & string];

export class EventDataError extends Error {
  override readonly name = "EventDataError";
}

/**
 * Checks an event against the map that `createEmitter` takes. Returns undefined for a type that is not in it,
 * such as weave.test, and throws an EventDataError if the data does not fit.
 */
export async function narrow<Schemas extends EventSchemas>(
  schemas: Schemas,
  event: WebhookEvent,
): Promise<TypedEvent<Schemas> | undefined> {
  if (event.type === undefined) {
    throw new TypeError(
      "This event has no type to narrow by. Send it with its envelope, or check the data yourself.",
    );
  }
  const checked = await schemaOf(schemas, event.type)?.["~standard"].validate(event.data);
  if (checked?.issues) throw new EventDataError(describeMismatch(event.type, checked.issues));
  // The data stays as it was sent: the emitter has applied the schema's conversions once already.
  return checked && (event as TypedEvent<Schemas>);
}
