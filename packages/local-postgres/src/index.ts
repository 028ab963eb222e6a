export * from "./binaries.ts";
export * from "./cluster.ts";
export * from "./free-port.ts";
export * from "./pglite.ts";
export { serverCanReach } from "./server-user.ts";
