import { covers, found, Problem } from "@weave-outbox/core";
import {
  createPrincipal,
  deactivatePrincipal,
  ensureGrant,
  findGrant,
  findPrincipal,
  findToken,
  issueToken,
  listAudit,
  listGrants,
  listPrincipals,
  listTokens,
  type Principal,
  platformTenantId,
  revokeGrant,
  revokeToken,
  scopeOf,
  type Transaction,
} from "@weave-outbox/store";
import type { Call, Handlers } from "../call.ts";
import { countAllDependents, countDependents, requireManages, scopesWith } from "./administration.ts";
import { namedScope } from "./scopes.ts";

/** Whoever can issue a principal's tokens can act as it, so that takes authority over its whole home. */
async function managedPrincipal(call: Call, tx: Transaction, id: string): Promise<Principal> {
  const principal = found(await findPrincipal(tx, id), "principal");
  requireManages(call, scopeOf(principal));
  return principal;
}

function requireActive({ deactivated_at }: Principal): void {
  if (deactivated_at)
    throw new Problem("WV-VALIDATION", "That principal is deactivated. Create a new one.", "/principal_id");
}

const inTenant = {
  createPrincipal: (call) =>
    call.transact(async (tx) => {
      const home = await namedScope(call, tx, call.input.scope);
      requireManages(call, home);
      const principal = await createPrincipal(tx, home, call.input.name);
      await call.audit(tx, "principal.create", principal.id, { name: principal.name }, home);
      return principal;
    }),

  listPrincipals: (call) =>
    call.transact((tx) => listPrincipals(tx, scopesWith(call, "grant.manage"), call.input)),

  deactivatePrincipal: (call) =>
    call.transact(async (tx) => {
      const principal = await managedPrincipal(call, tx, call.idOf("principal"));
      const dependent_subscriptions = await countAllDependents(tx, principal);
      if (call.input.dry_run || principal.deactivated_at) return { ...principal, dependent_subscriptions };
      await call.audit(
        tx,
        "principal.deactivate",
        principal.id,
        { dependent_subscriptions },
        scopeOf(principal),
      );
      return { ...(await deactivatePrincipal(tx, principal.id)), dependent_subscriptions };
    }),

  createToken: (call) =>
    call.transact(async (tx) => {
      const { principal_id, expires_at } = call.input;
      const principal = await managedPrincipal(call, tx, principal_id);
      requireActive(principal);
      if (expires_at && expires_at.getTime() <= Date.now()) {
        throw new Problem("WV-VALIDATION", "expires_at is in the past.", "/expires_at");
      }
      const token = await issueToken(tx, { ...call.input, tenant_id: principal.tenant_id });
      await call.audit(tx, "token.create", token.id, { principal_id, expires_at }, scopeOf(principal));
      return token;
    }),

  listTokens: (call) => call.transact((tx) => listTokens(tx, scopesWith(call, "grant.manage"), call.input)),

  revokeToken: (call) =>
    call.transact(async (tx) => {
      const token = found(await findToken(tx, call.scope.tenantId, call.idOf("token")), "token");
      const { id, principal_id } = token;
      const home = scopeOf(await managedPrincipal(call, tx, principal_id));
      if (token.revoked_at) return token;
      await call.audit(tx, "token.revoke", id, { principal_id }, home);
      return revokeToken(tx, id);
    }),

  createGrant: (call) =>
    call.transact(async (tx) => {
      const { principal_id, role, resources } = call.input;
      const scope = await namedScope(call, tx, call.input.scope);
      requireManages(call, scope);
      const atPlatform = scope.tenantId === platformTenantId;
      if (atPlatform !== (role === "platform_admin")) {
        const message = "platform_admin is granted at /admin/grants, and every other role in a tenant.";
        throw new Problem(atPlatform ? "WV-VALIDATION" : "WV-FORBIDDEN", message, "/role");
      }
      const principal = found(await findPrincipal(tx, principal_id), "principal");
      requireActive(principal);
      const home = scopeOf(principal);
      if (home.tenantId !== platformTenantId && !covers(home, scope)) {
        const message =
          "A principal can hold no grant outside its home. Narrow the scope, or create a principal with a wider home.";
        throw new Problem("WV-VALIDATION", message, "/scope");
      }
      const { isNew, ...grant } = await ensureGrant(tx, scope, { principal_id, role, resources });
      if (isNew) await call.audit(tx, "grant.create", grant.id, { principal_id, role, resources }, scope);
      return grant;
    }),

  listGrants: (call) => call.transact((tx) => listGrants(tx, scopesWith(call, "grant.manage"), call.input)),

  revokeGrant: (call) =>
    call.transact(async (tx) => {
      const grant = found(await findGrant(tx, call.scope.tenantId, call.idOf("grant")), "grant");
      const { id, principal_id, role } = grant;
      requireManages(call, scopeOf(grant));
      const dependent_subscriptions = await countDependents(tx, grant.tenant_id, principal_id, id);
      if (call.input.dry_run || grant.revoked_at) return { ...grant, dependent_subscriptions };
      await call.audit(
        tx,
        "grant.revoke",
        id,
        { principal_id, role, dependent_subscriptions },
        scopeOf(grant),
      );
      return { ...(await revokeGrant(tx, id)), dependent_subscriptions };
    }),

  listAudit: (call) => call.transact((tx) => listAudit(tx, scopesWith(call, "audit.read"), call.input)),
} satisfies Partial<Handlers>;

export const accessHandlers = {
  ...inTenant,
  createPlatformPrincipal: inTenant.createPrincipal,
  listPlatformPrincipals: inTenant.listPrincipals,
  deactivatePlatformPrincipal: inTenant.deactivatePrincipal,
  createPlatformToken: inTenant.createToken,
  listPlatformTokens: inTenant.listTokens,
  revokePlatformToken: inTenant.revokeToken,
  createPlatformGrant: inTenant.createGrant,
  listPlatformGrants: inTenant.listGrants,
  revokePlatformGrant: inTenant.revokeGrant,
  listPlatformAudit: inTenant.listAudit,

  readIdentity: async ({ caller }) => ({
    principal_id: caller.principalId,
    name: caller.principalName,
    grants: caller.grants.map(({ role, projectId, environmentId, resources }) => ({
      role,
      project_id: projectId,
      environment_id: environmentId,
      resources,
    })),
  }),
} satisfies Partial<Handlers>;
