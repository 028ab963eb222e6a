// The emit and receiver packages each carry a copy of this file, so it imports nothing.

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

export type Validation =
  { readonly value: unknown; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** What we use of Standard Schema, and of Standard JSON Schema where a library has it. */
export interface EventSchema {
  readonly "~standard": {
    readonly validate: (value: unknown) => Validation | Promise<Validation>;
    readonly types?: { readonly input: unknown } | undefined;
    readonly jsonSchema?: {
      readonly output: (options: { target: "draft-2020-12" }) => Record<string, unknown>;
    };
  };
}

/** The schema of each event type's data. */
export type EventSchemas = Readonly<Record<string, EventSchema>>;

export type DataOf<Schema extends EventSchema> = NonNullable<Schema["~standard"]["types"]>["input"];

export function schemaOf(schemas: EventSchemas, type: string): EventSchema | undefined {
  return Object.hasOwn(schemas, type) ? schemas[type] : undefined;
}

export function describeMismatch(type: string, issues: readonly Issue[]): string {
  const faults = issues.slice(0, 5).map(({ message, path = [] }) => {
    const keys = Array.from(path, (step) => String(typeof step === "object" ? step.key : step));
    return `${["data", ...keys].join(".")}: ${message}`;
  });
  return `The data of ${type} does not fit its schema. ${faults.join("; ")}`;
}
