import { dryRun, type Family, field, list, onOne } from "./definition.ts";

// Only when typed: a profile's project and environment never narrow a principal or a grant.
const narrowing = [
  field(
    "--project <project>",
    "limit it to this project (default: the whole tenant)",
    "text",
    "scope.project",
  ),
  field(
    "--environment <environment>",
    "with --project: limit it to this environment",
    "text",
    "scope.environment",
  ),
];
const holder = field("--principal-id <id>", "the principal that receives it");
const byPrincipal = field("--principal-id <id>", "only those of this principal");

// biome-ignore format: a table
export const principals: Family = {
  name: "principals",
  summary: "Manage the people, groups and services that may call the API",
  commands: [
    {
      name: "create", summary: "Create a principal: a service that calls the API, or a group of people", operation: "createPrincipal", platform: "createPlatformPrincipal",
      fields: [field("[name]", "a name for the service, or a group's exact name at your identity provider"), field("--kind <kind>", "member (the default) or group"), ...narrowing],
      examples: ["billing-service", "support --kind group"],
    },
    list("listPrincipals", "List principals", "id name kind project_id environment_id deactivated_at", {
      platform: "listPlatformPrincipals", fields: [field("--kind <kind>", "only this kind: member, group or person")],
    }),
    onOne("deactivate", "principal-id", "deactivatePrincipal", "Deactivate a principal, so that its tokens and grants stop working", {
      platform: "deactivatePlatformPrincipal", fields: [dryRun],
    }),
    onOne("reactivate", "principal-id", "reactivatePerson", "Let a deactivated person sign in again"),
  ],
};

// biome-ignore format: a table
export const tokens: Family = {
  name: "tokens",
  summary: "Issue and revoke API tokens",
  commands: [
    {
      name: "create", summary: "Issue an API token; the token is shown only once", operation: "createToken", platform: "createPlatformToken",
      fields: [holder, field("--name <name>", "what it is for"), field("--expires-at <time>", "when it expires: a date, or a time with a zone (default: never)")],
      examples: ["--principal-id PRINCIPAL_ID --expires-at 2030-01-01"],
    },
    list("listTokens", "List tokens", "id principal_id name expires_at revoked_at", { platform: "listPlatformTokens", fields: [byPrincipal] }),
    onOne("revoke", "token-id", "revokeToken", "Revoke a token", { platform: "revokePlatformToken" }),
  ],
};

// biome-ignore format: a table
export const grants: Family = {
  name: "grants",
  summary: "Give roles to principals",
  commands: [
    {
      name: "create", summary: "Grant a role", operation: "createGrant", platform: "createPlatformGrant",
      fields: [
        holder,
        field("--role <role>", "platform_admin, tenant_admin, developer, deployer, operator, viewer, publisher or backend"),
        ...narrowing,
        field("--resources <names...>", "limit it to these subscriptions or other resources, by id or name (default: all)", "list"),
      ],
      examples: ["--principal-id PRINCIPAL_ID --role publisher", "--principal-id PRINCIPAL_ID --role operator --project cus_42 --environment live --resources orders"],
    },
    list("listGrants", "List grants", "id principal_id role project_id environment_id resources revoked_at", { platform: "listPlatformGrants", fields: [byPrincipal] }),
    onOne("revoke", "grant-id", "revokeGrant", "Revoke a grant, and count the subscriptions that depend on it", {
      platform: "revokePlatformGrant", fields: [dryRun], examples: ["GRANT_ID --dry-run"],
    }),
  ],
};

// biome-ignore format: a table
export const audit: Family = {
  name: "audit",
  summary: "Read the audit trail",
  commands: [
    list("listAudit", "List audit records, newest first", "created_at action principal_name actor resource_id details", {
      platform: "listPlatformAudit",
      fields: [byPrincipal, field("--action <action>", "only this action"), field("--resource-id <id>", "only records about this resource")],
    }),
  ],
};
