import swagger, { type SwaggerTransform, type SwaggerTransformObject } from "@fastify/swagger";
import { type Operation, operations, problemStatuses, routes } from "@weave-outbox/core";
import type { FastifyInstance } from "fastify";
import { createJsonSchemaTransform, createJsonSchemaTransformObject } from "fastify-type-provider-zod";
import type { OpenAPIV3_1 } from "openapi-types";
import { z } from "zod";
import { suitGenerators } from "./openapi-for-generators.ts";
import { named, nameSchemas, schemaRegistry } from "./schema-names.ts";

nameSchemas();

const problem = named(
  "Problem",
  z.object({
    status: z.int(),
    code: z.enum(Object.keys(problemStatuses)),
    message: z.string(),
    request_id: z.string(),
    diagnostics: z.array(z.object({ path: z.string().describe("A JSON pointer."), message: z.string() })),
  }),
);

const scopePart = z.string().describe("An id or a name. It is looked up as an id first.");
const reference = z.string().describe("An id. A subscription or a connector may also be given by name.");

const zodToJsonConfig: Pick<z.core.ToJSONSchemaParams, "override"> = {
  override({ zodSchema, jsonSchema }) {
    // Our own registry holds only names. Descriptions are where zod keeps them.
    Object.assign(jsonSchema, z.globalRegistry.get(zodSchema));
    // The format says it all, and responses may gain fields.
    if (jsonSchema.format) delete jsonSchema.pattern;
    if (zodSchema instanceof z.ZodObject && !zodSchema.def.catchall) delete jsonSchema.additionalProperties;
  },
};
const convertRoute = createJsonSchemaTransform({ zodToJsonConfig, schemaRegistry });
const addNamedSchemas = createJsonSchemaTransformObject({ zodToJsonConfig, schemaRegistry });

/** Serves /openapi.json, which describes the operations that are registered after this call. */
export function describeRoutes(server: FastifyInstance, serverUrl: string): void {
  server.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: {
        title: "Weave Outbox",
        version: "1",
        license: { name: "Apache-2.0", identifier: "Apache-2.0" },
      },
      servers: [{ url: serverUrl }],
      security: [{ token: [] }],
      components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    },
    stripBasePath: false,
    transform: describeOperation,
    transformObject: finishDocument,
  });
  let document: string | undefined;
  server.get("/openapi.json", (_request, reply) => {
    document ??= JSON.stringify(server.swagger());
    reply.type("application/json").send(document);
  });
}

const describeOperation: SwaggerTransform = (described) => {
  const name = described.route.config?.operation;
  if (!name) return { url: described.url, schema: { hide: true } };
  const { summary, capabilities, portal, output, status }: Operation = operations[name];
  const parameters = [...described.url.matchAll(/:(\w+)/g)].map(([, part]) => part);
  const needs = `The caller needs ${capabilities.join(" or ") || "any grant in the tenant"}.`;
  const schema = {
    ...described.schema,
    operationId: name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
    summary,
    description: portal ? `${needs} A portal link may call it.` : needs,
    params: z.object(
      Object.fromEntries(parameters.map((part) => [part, part === "id" ? reference : scopePart])),
    ),
    response: {
      [status ?? 200]: {
        description: "The request succeeded.",
        content: { "application/json": { schema: output } },
      },
      default: {
        description: "The request failed. `code` and `message` say why.",
        content: { "application/problem+json": { schema: problem } },
      },
    },
  };
  return convertRoute({ ...described, schema });
};

const finishDocument: SwaggerTransformObject = (described) => {
  const document = addNamedSchemas(described) as OpenAPIV3_1.Document;
  // The plugin calls every body required, though one may be left out if all its fields may be.
  for (const [name, [method, path]] of Object.entries(routes)) {
    const body = document.paths?.[path]?.[method.toLowerCase() as "post"]?.requestBody;
    const { input }: Operation = operations[name as keyof typeof routes];
    if (body) Object.assign(body, { required: !input?.safeParse({}).success });
  }
  suitGenerators(document);
  // The provider lists each schema twice, as an input and as an output, and most are only one of the two.
  const schemas = document.components?.schemas ?? {};
  const used = new Set(schemasNamedIn(document.paths));
  for (const name of used) for (const inner of schemasNamedIn(schemas[name])) used.add(inner);
  const kept = Object.fromEntries([...used].sort().map((name) => [name, schemas[name]]));
  return { ...document, components: { ...document.components, schemas: kept } } as OpenAPIV3_1.Document;
};

function schemasNamedIn(part: unknown): string[] {
  return JSON.stringify(part).match(/(?<="#\/components\/schemas\/)\w+/g) ?? [];
}
