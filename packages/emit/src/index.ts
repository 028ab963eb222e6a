export type { EventSchemas } from "#event-schemas";
export { RawJson, rawJson } from "#raw-json";
export type { CatalogueEntry, EventTypeDetails } from "./catalogue.ts";
export { type EmitRequest, emit } from "./emit.ts";
export { EmitError, type EmitErrorCode } from "./emit-error.ts";
export type { Transaction } from "./transactions.ts";
export { createEmitter, type Emitter, type TypedEmitRequest } from "./typed-emitter.ts";
