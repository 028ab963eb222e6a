export interface SchemaField {
  /** Such as `lines[].sku`. */
  path: string;
  kind: string;
  required: boolean;
  description: string;
}

type Schema = Record<string, unknown>;

// References can make a small schema describe a tree of any size. The whole schema is shown beside the list.
const maxFields = 300;

const objectOf = (value: unknown): Schema => (typeof value === "object" && value ? (value as Schema) : {});
const arrayOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** The fields that a JSON Schema describes, outer ones first. Nobody has checked that the schema is valid. */
export function fieldsOf(root: unknown): SchemaField[] {
  const fields = new Map<string, SchemaField>();

  /** A schema, and those that it includes by `$ref` or `allOf`. */
  function partsOf(schema: unknown): Schema[] {
    const parts = new Set([objectOf(schema)]);
    for (const { $ref, allOf } of parts) {
      if (typeof $ref === "string" && $ref.startsWith("#")) {
        parts.add(
          $ref
            .split("/")
            .slice(1)
            .reduce<Schema>((at, key) => objectOf(at[key]), objectOf(root)),
        );
      }
      for (const part of arrayOf(allOf)) parts.add(objectOf(part));
    }
    return [...parts];
  }

  function visit(parts: Schema[], prefix: string, outer: Schema[]): void {
    const fresh = parts.filter((part) => !outer.includes(part));
    const within = [...outer, ...fresh];
    const required = fresh.flatMap((part) => arrayOf(part.required));
    for (const [key, schema] of fresh.flatMap(({ properties }) => Object.entries(objectOf(properties)))) {
      if (fields.size >= maxFields) return;
      const path = prefix ? `${prefix}.${key}` : key;
      if (fields.has(path)) continue;
      const inner = partsOf(schema);
      const merged: Schema = Object.assign({}, ...inner.toReversed());
      const description = typeof merged.description === "string" ? merged.description : "";
      fields.set(path, { path, kind: kindOf(merged), required: required.includes(key), description });
      visit(inner, path, within);
    }
    const items = fresh.find((part) => part.items)?.items;
    if (items) visit(partsOf(items), `${prefix}[]`, within);
  }

  visit(partsOf(root), "", []);
  return [...fields.values()];
}

function kindOf(schema: Schema): string {
  const values = "const" in schema ? [schema.const] : arrayOf(schema.enum);
  if (values.length > 0) return values.map((value) => JSON.stringify(value)).join(" or ");
  const choices = arrayOf(schema.anyOf ?? schema.oneOf).map((choice) => kindOf(objectOf(choice)));
  const kinds = [schema.type, ...choices].flat().filter((kind) => typeof kind === "string" && kind);
  const format = typeof schema.format === "string" ? ` (${schema.format})` : "";
  return choices.includes("") ? "" : [...new Set(kinds)].join(" or ") + format;
}
