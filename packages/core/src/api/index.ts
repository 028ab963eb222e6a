export { httpConnector } from "./connections.ts";
export { maxDataBytes } from "./events.ts";
export { id as idSchema, scopeName as scopeNameSchema } from "./fields.ts";
export * from "./operations.ts";
export * from "./problems.ts";
export * from "./receiver-credentials.ts";
export * from "./routes.ts";
export { importEntry } from "./subscriptions-in-bulk.ts";
export { requestTarget } from "./targets.ts";
