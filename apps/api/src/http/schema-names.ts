import { type Operation, operations, routes, schemaFiles } from "@weave-outbox/core";
import { z } from "zod";

/** Not zod's global one, which every copy of zod in a process shares, and whose names an application may list. */
export const schemaRegistry = z.registry<{ id: string }>();

/** Gives a schema the name that OpenAPI lists it under, unless it has one. */
export function named<Schema extends z.ZodType>(name: string, schema: Schema): Schema {
  const id = name.replace(/^./, (letter) => letter.toUpperCase());
  if (!schemaRegistry.has(schema)) schemaRegistry.add(schema, { id });
  return schema;
}

/** Names every body and response: as core exports it or, failing that, after its operation. */
export function nameSchemas(): void {
  const all = Object.entries(operations) as [keyof typeof routes, Operation][];
  // A query is listed as parameters, which cannot refer to one schema for all of them.
  const queries = new Set(all.filter(([name]) => routes[name][0] === "GET").map(([, { input }]) => input));
  for (const [name, schema] of schemaFiles.flatMap((file) => Object.entries(file))) {
    if (schema instanceof z.ZodObject && !queries.has(schema)) named(name, schema);
  }
  for (const [name, { input, output }] of all) {
    if (input && !queries.has(input)) named(name, input);
    // Not "Response": oapi-codegen gives that name to a type of its own for each operation.
    named(`${name}Result`, output);
  }
}
