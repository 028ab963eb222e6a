export * from "./install.ts";
export * from "./logins.ts";
export * from "./ownership.ts";
export * from "./site.ts";
