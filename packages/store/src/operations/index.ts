export * from "./vital-signs.ts";
