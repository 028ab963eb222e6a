export type { EventSchemas } from "#event-schemas";
export { type FormatName, type VerificationCode, VerificationError } from "#wire";
export { createHandler, type Handler, type HandlerOptions } from "./handler.ts";
export { Inbox, type InboxOptions, type Work } from "./inbox.ts";
export { EventDataError, narrow, type TypedEvent } from "./narrow.ts";
export { toNodeListener } from "./node-listener.ts";
export type { Connection, Pool, Queryable } from "./transaction.ts";
export {
  createVerifier,
  type RawRequest,
  type Verifier,
  type VerifyOptions,
  verify,
  type WebhookEvent,
} from "./verify.ts";
