import { found, Problem } from "@weave-outbox/core";
import { findToken, issueToken, listTokens, revokeToken, scopeOf } from "@weave-outbox/store";
import type { Handlers } from "../call.ts";
import { scopesWith } from "./administration.ts";
import { managedPrincipal, requireActive } from "./principals.ts";

const inTenant = {
  createToken: (call) =>
    call.transact(async (tx) => {
      const { principal_id, expires_at } = call.input;
      const principal = await managedPrincipal(call, tx, principal_id);
      requireActive(principal);
      if (principal.kind !== "member") {
        const message = `A ${principal.kind} has no API tokens. Create a principal of kind member for them.`;
        throw new Problem("WV-VALIDATION", message, "/principal_id");
      }
      if (expires_at && expires_at.getTime() <= Date.now()) {
        throw new Problem(
          "WV-VALIDATION",
          "expires_at is in the past. Give a later time, or leave it out for a token that does not expire.",
          "/expires_at",
        );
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
} satisfies Partial<Handlers>;

export const tokenHandlers = {
  ...inTenant,
  createPlatformToken: inTenant.createToken,
  listPlatformTokens: inTenant.listTokens,
  revokePlatformToken: inTenant.revokeToken,
} satisfies Partial<Handlers>;
