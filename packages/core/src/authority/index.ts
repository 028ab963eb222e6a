export * from "./roles.ts";
export * from "./subscription-authority.ts";
