export * from "./binaries.ts";
export * from "./cluster.ts";
export * from "./free-port.ts";
export * from "./pglite.ts";
export { serverCanReach, serverUser } from "./server-user.ts";
