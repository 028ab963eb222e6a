export * from "./egress/address-policy.ts";
export * from "./secrets/index.ts";
