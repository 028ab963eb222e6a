export * from "./keep-data.ts";
export * from "./raw-json.ts";
