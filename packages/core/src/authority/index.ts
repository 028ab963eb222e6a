export * from "./portal-link.ts";
export * from "./roles.ts";
export * from "./sign-in.ts";
export * from "./subscription-authority.ts";
