export { type Release, thisRelease } from "./files.ts";
export * from "./migrate.ts";
export { requireCurrentSchema, type SchemaState, schemaState, watchSchema } from "./schema-state.ts";
export { MigrationError } from "./session.ts";
