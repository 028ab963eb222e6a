import { RawJson } from "@weave-outbox/core/json";
import { isObject, type JsonObject } from "../remote/parse-json.ts";
import type { Documents, Located } from "./documents.ts";

/** These hold data, in which a `$ref` is only text. */
const literalKeywords = ["const", "default", "enum", "example", "examples"];
/** These hold schemas under names that an author chose, and that may look like keywords. */
const namedSchemaKeywords = ["$defs", "definitions", "dependentSchemas", "patternProperties", "properties"];

/** A schema that stands alone: all that it refers to is copied into its `$defs`, once, so cycles are harmless. */
export async function bundleSchema(documents: Documents, root: Located<JsonObject>): Promise<JsonObject> {
  const names = new Map<string, string>();
  const taken = new Set(Object.keys(root.value.$defs ?? {}));
  const definitions: [string, unknown][] = [];

  async function localReference(reference: string, from: URL): Promise<string> {
    const { value, url } = await documents.target(reference, from);
    let name = names.get(url.href);
    if (name === undefined) {
      name = url.href.replace(/.*\//, "").replace(/[^\w.-]/g, "_");
      while (taken.has(name)) name += "_";
      taken.add(name);
      names.set(url.href, name);
      definitions.push([name, await copy(value, url)]);
    }
    return `#/$defs/${name}`;
  }

  async function copy(node: unknown, url: URL, holdsNames = false): Promise<unknown> {
    if (typeof node !== "object" || node === null || node instanceof RawJson) return node;
    const members: [string, unknown][] = [];
    for (const [key, value] of Object.entries(node)) {
      if (holdsNames) members.push([key, await copy(value, url)]);
      else if (key === "$ref" && typeof value === "string")
        members.push([key, await localReference(value, url)]);
      else if (literalKeywords.includes(key)) members.push([key, value]);
      // An $id would change what the rewritten references are relative to.
      else if (key !== "$id") members.push([key, await copy(value, url, namedSchemaKeywords.includes(key))]);
    }
    return Array.isArray(node) ? members.map(([, item]) => item) : Object.fromEntries(members);
  }

  const schema = (await copy(root.value, root.url)) as JsonObject;
  if (definitions.length === 0) return schema;
  return {
    ...schema,
    $defs: { ...(isObject(schema.$defs) && schema.$defs), ...Object.fromEntries(definitions) },
  };
}
