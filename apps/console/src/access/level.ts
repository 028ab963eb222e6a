import type { WeaveClient } from "@weave-outbox/sdk";

/** Access is kept in a tenant, or on the platform above all tenants. */
export type Level = "tenant" | "platform";

const atPlatform = {
  listPrincipals: "listPlatformPrincipals",
  createPrincipal: "createPlatformPrincipal",
  deactivatePrincipal: "deactivatePlatformPrincipal",
  listGrants: "listPlatformGrants",
  createGrant: "createPlatformGrant",
  revokeGrant: "revokePlatformGrant",
  listTokens: "listPlatformTokens",
  createToken: "createPlatformToken",
  revokeToken: "revokePlatformToken",
  listAudit: "listPlatformAudit",
} as const;

/** The same methods for either level. */
export function at(level: Level, weave: WeaveClient): Pick<WeaveClient, keyof typeof atPlatform> {
  if (level === "tenant") return weave;
  const methods = Object.entries(atPlatform).map(([name, twin]) => [name, weave[twin]]);
  return Object.fromEntries(methods);
}
