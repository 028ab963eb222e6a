export * from "./authority/index.ts";
export * from "./delivery/index.ts";
