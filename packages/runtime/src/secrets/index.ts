export * from "./grants.ts";
export * from "./keyring.ts";
export * from "./providers.ts";
