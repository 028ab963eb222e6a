// The tables that management queries use. migrations/ is the authority; a test holds these to it.
export * from "./access.ts";
export * from "./outbox.ts";
export * from "./sources.ts";
export * from "./subscriptions.ts";
