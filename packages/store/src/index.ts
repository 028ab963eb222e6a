export * from "./database.ts";
export * from "./dispatch/index.ts";
export * from "./migrate.ts";
