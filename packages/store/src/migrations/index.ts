export { type Release, thisRelease } from "./files.ts";
export { type MigrateOptions, migrate } from "./migrate.ts";
export * from "./print-sql.ts";
export { requireCurrentSchema, type SchemaState, schemaState, watchSchema } from "./schema-state.ts";
export { MigrationError } from "./session.ts";
