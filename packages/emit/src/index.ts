export { RawJson, rawJson } from "#raw-json";
export { type EmitRequest, emit } from "./emit.ts";
export { EmitError, type EmitErrorCode } from "./emit-error.ts";
export type { Transaction } from "./transactions.ts";
