export * from "./api-client.ts";
export * from "./database.ts";
export * from "./eventually.ts";
export * from "./installation.ts";
export * from "./processes.ts";
export * from "./receiver.ts";
