import { UsageError } from "../failure.ts";
import { isObject, type JsonObject } from "../remote/parse-json.ts";
import { bundleSchema } from "./bundle-schema.ts";
import type { Documents, Located } from "./documents.ts";

/** One event type for each entry of an OpenAPI document's `webhooks`, named by its key. */
export async function eventTypesOfWebhooks(
  documents: Documents,
  webhooks: Located,
  enveloped: boolean,
): Promise<JsonObject[]> {
  const { value, url } = await documents.follow(webhooks.value, webhooks.url);
  const types: JsonObject[] = [];
  for (const [name, item] of Object.entries(value)) {
    types.push(await eventTypeOf(documents, name, await documents.follow(item, url), enveloped));
  }
  return types;
}

async function eventTypeOf(
  documents: Documents,
  name: string,
  item: Located<JsonObject>,
  enveloped: boolean,
): Promise<JsonObject> {
  const { post, put, patch } = item.value;
  if (!isObject(post ?? put ?? patch))
    throw new UsageError(`The webhook ${name} has no post operation. Add one, or remove it.`);
  const { value: operation, url } = await documents.follow(post ?? put ?? patch, item.url);
  const body = await documents.follow(operation.requestBody, url);
  const content = Object.entries(body.value.content ?? {}).find(([type]) => /[/+]json\b/i.test(type))?.[1];
  const media = await documents.follow(content, body.url);

  let schema = await schemaAt(documents, media.value.schema, media.url);
  const named = await documents.follow(Object.values(media.value.examples ?? {})[0], media.url);
  let example = media.value.example ?? named.value.value ?? exampleIn(schema);
  if (enveloped && schema) {
    const data = fieldOf(schema.value.properties, "data");
    if (data === undefined)
      throw new UsageError(
        `The body of the webhook ${name} has no data property. Add it, or leave out --enveloped.`,
      );
    schema = await schemaAt(documents, data, schema.url);
  }
  if (enveloped) example = fieldOf(example, "data") ?? exampleIn(schema);

  const texts = [operation.summary ?? item.value.summary, operation.description ?? item.value.description];
  const paragraphs = new Set(texts.flatMap((text) => (typeof text === "string" && text.trim()) || []));
  return {
    name,
    description: [...paragraphs].join("\n\n") || (body.value.description ?? schema?.value.description),
    schema: schema && (await bundleSchema(documents, schema)),
    example,
    deprecated: operation.deprecated,
  };
}

/** In a schema, keywords beside a `$ref` add to its target, so only one that stands alone or with notes is replaced. */
async function schemaAt(
  documents: Documents,
  schema: unknown,
  url: URL,
): Promise<Located<JsonObject> | undefined> {
  if (!isObject(schema)) return undefined;
  const isOnlyReference = Object.keys(schema).every((key) =>
    /^(\$ref|title|description|examples?)$/.test(key),
  );
  return isOnlyReference ? documents.follow(schema, url) : { value: schema, url };
}

function exampleIn(schema: Located<JsonObject> | undefined): unknown {
  const { example, examples } = schema?.value ?? {};
  return Array.isArray(examples) ? examples[0] : example;
}

function fieldOf(value: unknown, key: string): unknown {
  return isObject(value) ? value[key] : undefined;
}
