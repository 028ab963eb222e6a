import { type Operation, type OperationName, operations, problemStatuses, routes } from "@weave-outbox/core";
import { z } from "zod";

const problem = z.object({
  status: z.int(),
  code: z.enum(Object.keys(problemStatuses)),
  message: z.string(),
  request_id: z.string(),
  diagnostics: z.array(z.object({ path: z.string().describe("A JSON pointer."), message: z.string() })),
});

function jsonSchema(schema: z.ZodType, io: "input" | "output"): z.core.JSONSchema.BaseSchema {
  const { $schema, ...described } = z.toJSONSchema(schema, {
    io,
    unrepresentable: "any",
    override: ({ jsonSchema }) => {
      // The format says it all, and answers may gain fields.
      if (jsonSchema.format) delete jsonSchema.pattern;
      if (io === "output" && jsonSchema.additionalProperties === false)
        delete jsonSchema.additionalProperties;
    },
  });
  return described;
}

function describe(name: OperationName): object {
  const [method, path] = routes[name];
  const { summary, capabilities, input, output, status }: Operation = operations[name];
  const inputSchema = input && jsonSchema(input, "input");
  const query = method === "GET" ? Object.entries(inputSchema?.properties ?? {}) : [];
  return {
    operationId: name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
    summary,
    description: `Needs ${capabilities.join(" or ") || "any grant in the tenant"}.`,
    parameters: [
      ...[...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({ $ref: `#/components/parameters/${name}` })),
      ...query.map(([name, schema]) => ({ name, in: "query", schema })),
    ],
    ...(method !== "GET" &&
      inputSchema && {
        requestBody: {
          required: !input.safeParse({}).success,
          content: { "application/json": { schema: inputSchema } },
        },
      }),
    responses: {
      [status ?? 200]: {
        description: "Done.",
        content: { "application/json": { schema: jsonSchema(output, "output") } },
      },
      default: { $ref: "#/components/responses/problem" },
    },
  };
}

export function openApiDocument(): object {
  const paths: Record<string, object> = {};
  for (const name of Object.keys(routes) as OperationName[]) {
    const [method, path] = routes[name];
    paths[path] = { ...paths[path], [method.toLowerCase()]: describe(name) };
  }
  const inPath = (name: string, description: string): [string, object] => [
    name,
    { name, in: "path", required: true, description, schema: { type: "string" } },
  ];
  return {
    openapi: "3.1.0",
    info: { title: "Weave Outbox", version: "1", license: { name: "Apache-2.0", identifier: "Apache-2.0" } },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      parameters: Object.fromEntries([
        ...["tenant", "project", "environment"].map((name) =>
          inPath(name, "Its id or, failing that, its name."),
        ),
        inPath("id", "An id. A subscription or a connector also answers to its name."),
      ]),
      responses: {
        problem: {
          description: "Refused.",
          content: { "application/problem+json": { schema: jsonSchema(problem, "output") } },
        },
      },
    },
  };
}
