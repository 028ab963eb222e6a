export * from "./portal-link.ts";
export * from "./roles.ts";
export * from "./subscription-authority.ts";
