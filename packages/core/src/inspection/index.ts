export * from "./curl.ts";
export * from "./kept-response.ts";
export * from "./rebuild-request.ts";
