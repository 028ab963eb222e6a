export * from "./binaries.ts";
export * from "./cluster.ts";
