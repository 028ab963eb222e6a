export * from "./deletion.ts";
export * from "./diagnosis.ts";
export * from "./housekeeping.ts";
export * from "./kept-responses.ts";
export * from "./neighbours.ts";
export * from "./switches.ts";
export * from "./vital-signs.ts";
