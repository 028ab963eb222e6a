export * from "./api/index.ts";
export * from "./authority/index.ts";
export * from "./built-in-events.ts";
export * from "./delivery/index.ts";
export { compileFilter } from "./filters/compile-filter.ts";
