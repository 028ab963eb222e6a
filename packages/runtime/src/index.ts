export * from "./batcher.ts";
export * from "./egress/address-policy.ts";
export type { EgressProxy } from "./egress/egress-settings.ts";
export * from "./logger.ts";
export type { OidcSettings } from "./oidc-settings.ts";
export * from "./options.ts";
export * from "./secrets/index.ts";
export * from "./service.ts";
export * from "./settings.ts";
