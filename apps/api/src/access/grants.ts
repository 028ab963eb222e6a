import { covers, found, Problem } from "@weave-outbox/core";
import {
  ensureGrant,
  findGrant,
  findPrincipal,
  listGrants,
  platformTenantId,
  revokeGrant,
  scopeOf,
} from "@weave-outbox/store";
import type { Handlers } from "../call.ts";
import { requireManages, scopesWith } from "./administration.ts";
import { countDependents } from "./dependents.ts";
import { requireActive } from "./principals.ts";
import { namedScope } from "./scopes.ts";

const inTenant = {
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
          "A principal cannot be granted a role outside its home, the scope that it was created in. Narrow the grant's scope, or create a principal with a wider home.";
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
} satisfies Partial<Handlers>;

export const grantHandlers = {
  ...inTenant,
  createPlatformGrant: inTenant.createGrant,
  listPlatformGrants: inTenant.listGrants,
  revokePlatformGrant: inTenant.revokeGrant,
} satisfies Partial<Handlers>;
