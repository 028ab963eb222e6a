import { z } from "zod";
import { roles } from "../authority/roles.ts";
import { count, dryRun, id, oneOf, pageQuery, scopeName, text, time, typedTime } from "./fields.ts";

/** Part of the tenant, by ids or names. Empty means all of it. */
const narrowing = z
  .strictObject({ project: scopeName.optional(), environment: scopeName.optional() })
  .refine(({ project, environment }) => project !== undefined || environment === undefined, {
    path: ["project"],
    error: "is required with an environment",
  })
  .default({});

const scoped = { id, project_id: id.nullable(), environment_id: id.nullable(), created_at: time };

export const principalRequest = z.strictObject({
  name: text(200),
  kind: oneOf(["member", "group"])
    .default("member")
    .describe(
      "A member calls the API with tokens. A group stands for the group with exactly the same name at the identity provider.",
    ),
  scope: narrowing.describe("The principal's home scope. It cannot be granted a role outside this scope."),
});
const principalKinds = ["member", "group", "person"] as const;
export const principal = z.object({
  ...scoped,
  name: z.string(),
  kind: z.enum(principalKinds),
  groups: z.array(z.string()).describe("For a person, the groups that the identity provider last reported."),
  deactivated_at: time.nullable(),
});
export const principalQuery = pageQuery.extend({
  kind: oneOf(principalKinds)
    .optional()
    .describe("In a tenant, `person` lists the people who have access to it."),
});

export const tokenRequest = z.strictObject({
  principal_id: id,
  name: text(200).optional(),
  expires_at: typedTime.optional(),
});
export const token = z.object({
  id,
  principal_id: id,
  name: z.string().nullable(),
  created_at: time,
  expires_at: time.nullable(),
  revoked_at: time.nullable(),
});
export const listedToken = token.extend({ principal_name: z.string() });
export const issuedToken = token.extend({
  token: z.string().describe("Returned only in this response, so store it now."),
});

export const grantRequest = z.strictObject({
  principal_id: id,
  role: oneOf(roles),
  scope: narrowing,
  resources: z
    .array(z.union([id, text(200)]))
    .max(100)
    .default([])
    .describe(
      "The ids or names of the resources that the grant is limited to. An empty list means all of them.",
    ),
});
export const grant = z.object({
  ...scoped,
  principal_id: id,
  role: z.enum(roles),
  resources: z.array(z.string()),
  revoked_at: time.nullable(),
});
export const listedGrant = grant.extend({
  principal_name: z.string(),
  principal_kind: z.enum(principalKinds),
  project_name: z.string().nullable(),
  environment_name: z.string().nullable(),
});
export const revocationRequest = z.strictObject({ dry_run: dryRun });
const dependents = count.describe(
  "How many active subscriptions stop sending as a result. Their deliveries become incidents.",
);
export const revokedGrant = grant.extend({ dependent_subscriptions: dependents });
export const deactivatedPrincipal = principal.extend({ dependent_subscriptions: dependents });

export const byPrincipalQuery = pageQuery.extend({ principal_id: id.optional() });

export const auditQuery = byPrincipalQuery.extend({
  action: text(100).optional(),
  resource_id: id.optional(),
});
export const auditRecord = z.object({
  ...scoped,
  principal_id: id,
  principal_name: z.string().nullable().describe("For a portal link, its `actor`."),
  actor: z.string().describe("`api`, `application`, `portal`, `outbox-dispatcher` or `cli`."),
  action: z.string(),
  resource_id: id.nullable(),
  details: z.record(z.string(), z.unknown()),
  request_id: z.string().nullable(),
});

export const identity = z.object({
  principal_id: id,
  name: z.string(),
  grants: z.array(grant.pick({ role: true, project_id: true, environment_id: true, resources: true })),
});
