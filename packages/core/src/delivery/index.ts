export * from "./codes.ts";
export * from "./retry-policy.ts";
export * from "./state-machine.ts";
