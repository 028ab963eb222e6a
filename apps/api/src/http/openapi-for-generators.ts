// Rewrites the OpenAPI document in the spellings from which client generators make usable types.
import type { OpenAPIV3_1 } from "openapi-types";

interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  maxLength?: number;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  "x-omitempty"?: boolean;
  "x-go-type"?: string;
}
type Schemas = Record<string, Schema>;

/** Changes the document in place. Every request that it then allows is one that the API accepts. */
export function suitGenerators(document: OpenAPIV3_1.Document): void {
  const schemas = document.components?.schemas as Schemas;
  for (const [name, schema] of Object.entries(schemas)) suitSchema(schema, name, schemas);
  for (const path of Object.values(document.paths ?? {})) {
    for (const operation of Object.values(path ?? {}) as OpenAPIV3_1.OperationObject[]) {
      for (const parameter of (operation.parameters ?? []) as { name: string; schema: Schema }[]) {
        // A page's next_cursor is plain text, and must go back as it came.
        if (parameter.name === "cursor") parameter.schema = { type: "string" };
        chooseOneSpelling(parameter.schema);
      }
    }
  }
  // Go would read the numbers of an untyped value as float64, and round the large ones.
  Object.assign(schemas.Event?.properties?.data ?? {}, { "x-go-type": "json.RawMessage" });
}

function suitSchema(schema: Schema, name: string, schemas: Schemas): void {
  chooseOneSpelling(schema);
  // Without a format, Go gets a float32.
  if (typesOf(schema).includes("number")) schema.format = "double";
  for (const [key, property] of Object.entries(schema.properties ?? {})) {
    // Go would send null for a field that was left out, and in an edit null removes the setting.
    if (isNullable(property) && !schema.required?.includes(key)) property["x-omitempty"] = true;
    suitPart(property, name + key.replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase()), schemas);
  }
  if (schema.items) suitPart(schema.items, `${name}Item`, schemas);
  if (typeof schema.additionalProperties === "object") {
    suitPart(schema.additionalProperties, `${name}Value`, schemas);
  }
  for (const member of schema.anyOf ?? schema.oneOf ?? []) suitPart(member, name, schemas);
}

/** Moves a nested object to a name of its own. Generators drop some nameless ones, and mistype others. */
function suitPart(part: Schema, name: string, schemas: Schemas): void {
  suitSchema(part, name, schemas);
  if (!part.properties) return;
  if (schemas[name])
    throw new Error(`Two schemas would be called ${name}. Export one from core, to name it.`);
  const { description, ...object } = part;
  schemas[name] = object;
  for (const key of Object.keys(object)) delete part[key as keyof Schema];
  part.$ref = `#/components/schemas/${name}`;
}

/** Where the API takes a value in several spellings, such as true or "true", lists only one. */
function chooseOneSpelling(schema: Schema): void {
  if (Array.isArray(schema.type) && !isNullable(schema)) schema.type = schema.type[0];
  const members = schema.anyOf;
  if (!members?.every(({ type }) => type === "string" || type === "array")) return;
  const longest = Math.max(...members.map(({ maxLength }) => maxLength ?? 0));
  delete schema.anyOf;
  Object.assign(schema, { type: "string" }, longest > 0 && { maxLength: longest });
}

function typesOf({ type }: Schema): string[] {
  return [type ?? []].flat();
}

function isNullable(schema: Schema): boolean {
  return typesOf(schema).includes("null") || (schema.anyOf?.some(isNullable) ?? false);
}
