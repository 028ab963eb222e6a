import { describeMismatch, type EventSchema } from "#event-schemas";

export interface EventTypeDetails<Data = unknown> {
  description?: string;
  /** A JSON Schema, for a library or a schema that cannot give one. */
  schema?: Record<string, unknown>;
  example?: Data;
  deprecated?: boolean;
}

export interface CatalogueEntry extends EventTypeDetails {
  name: string;
}

export function catalogueEntry(
  name: string,
  validator: EventSchema,
  details: EventTypeDetails = {},
): CatalogueEntry {
  const schema = details.schema ?? jsonSchemaOf(name, validator);
  const { description, examples, deprecated } = schema ?? {};
  const example = details.example ?? (Array.isArray(examples) ? examples[0] : undefined);
  return {
    name,
    description: details.description ?? (typeof description === "string" ? description : undefined),
    schema,
    example: example === undefined ? undefined : asEmitted(name, validator, example),
    deprecated: details.deprecated ?? deprecated === true,
  };
}

function jsonSchemaOf(name: string, validator: EventSchema): Record<string, unknown> | undefined {
  try {
    return validator["~standard"].jsonSchema?.output({ target: "draft-2020-12" });
  } catch (cause) {
    throw new TypeError(
      `The schema of ${name} has no JSON Schema: ${(cause as Error).message}. Pass one to catalogue() as its schema.`,
      { cause },
    );
  }
}

/** So that a test event looks like a real one. An asynchronous schema cannot be waited for here. */
function asEmitted(name: string, validator: EventSchema, example: unknown): unknown {
  const checked = validator["~standard"].validate(example);
  if ("then" in checked) {
    checked.then(undefined, () => {});
    return example;
  }
  if (checked.issues) throw new TypeError(`Fix this example. ${describeMismatch(name, checked.issues)}`);
  return checked.value;
}
