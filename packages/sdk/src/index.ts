export type { Diagnostic, InputOf, OperationName, OutputOf, ProblemCode } from "#core";
export { RawJson, rawJson } from "#core/json";
export { createClient, type WeaveClient } from "./client.ts";
export type { BulkOptions, BulkResult, Listing, Page } from "./cursors.ts";
export * from "./errors.ts";
export type { ClientOptions, Fetch } from "./options.ts";
export type { Call } from "./request.ts";
