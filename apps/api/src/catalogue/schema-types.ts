import { Problem } from "@weave-outbox/core";
import type { EventTypeDefinition } from "@weave-outbox/store";

const jsonTypes: unknown[] = ["object", "array", "string", "number", "integer", "boolean", "null"];
const holdNamedSchemas = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];
const holdSchemas = [
  ...["items", "prefixItems", "contains", "additionalProperties", "propertyNames"],
  ...["allOf", "anyOf", "oneOf", "not", "if", "then", "else"],
];

/** A misspelt `type` is wrong in every draft of JSON Schema, and breaks the tools that customers give it to. */
export function requireKnownTypes(types: EventTypeDefinition[]): void {
  for (const [index, { schema }] of types.entries()) {
    const unknown = typesIn(JSON.parse(schema ?? "true")).find((type) => !jsonTypes.includes(type));
    if (unknown === undefined) continue;
    const written = JSON.stringify(unknown).slice(0, 50);
    const choices = jsonTypes.map((type) => `"${type}"`).join(", ");
    const message = `JSON Schema has no type ${written}. Use one of ${choices}.`;
    throw new Problem("WV-VALIDATION", message, `/event_types/${index}/schema`);
  }
}

function typesIn(root: unknown): unknown[] {
  const [schemas, types]: [unknown[], unknown[]] = [[root], []];
  for (const schema of schemas) {
    if (typeof schema !== "object" || schema === null) continue;
    for (const [keyword, value] of Object.entries(schema)) {
      if (keyword === "type") types.push(value);
      const held = holdNamedSchemas.includes(keyword)
        ? Object.values(value ?? {})
        : holdSchemas.includes(keyword)
          ? [value].flat()
          : [];
      for (const one of held) schemas.push(one);
    }
  }
  return types.flat();
}
