import { found, Problem } from "@weave-outbox/core";
import {
  createPrincipal,
  deactivatePrincipal,
  endSessions,
  findGroup,
  findPrincipal,
  listPeopleGranted,
  listPrincipals,
  type Principal,
  reactivatePrincipal,
  scopeOf,
  type Transaction,
} from "@weave-outbox/store";
import type { Call, Handlers } from "../call.ts";
import { requireManages, scopesWith } from "./administration.ts";
import { countAllDependents } from "./dependents.ts";
import { namedScope } from "./scopes.ts";

/** Whoever can issue a principal's tokens can act as it, so that takes authority over its whole home. */
export async function managedPrincipal(call: Call, tx: Transaction, id: string): Promise<Principal> {
  const principal = found(await findPrincipal(tx, id), "principal");
  requireManages(call, scopeOf(principal));
  return principal;
}

export function requireActive({ deactivated_at }: Principal): void {
  if (deactivated_at)
    throw new Problem("WV-VALIDATION", "That principal is deactivated. Create a new one.", "/principal_id");
}

const inTenant = {
  createPrincipal: (call) =>
    call.transact(async (tx) => {
      const home = await namedScope(call, tx, call.input.scope);
      requireManages(call, home);
      const { name, kind } = call.input;
      const sameGroup = kind === "group" && (await findGroup(tx, home, name));
      if (sameGroup) return sameGroup;
      const principal = await createPrincipal(tx, home, name, kind);
      await call.audit(tx, "principal.create", principal.id, { name, kind }, home);
      return principal;
    }),

  listPrincipals(call) {
    // People belong to the platform, so a tenant sees only those who have access to it.
    const list =
      call.input.kind === "person" && call.caller.scope.tenantId ? listPeopleGranted : listPrincipals;
    return call.transact((tx) => list(tx, scopesWith(call, "grant.manage"), call.input));
  },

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
} satisfies Partial<Handlers>;

export const principalHandlers = {
  ...inTenant,
  createPlatformPrincipal: inTenant.createPrincipal,
  listPlatformPrincipals: inTenant.listPrincipals,
  deactivatePlatformPrincipal: inTenant.deactivatePrincipal,

  // The identity provider will always name the same person, so unlike a member they cannot be made anew.
  reactivatePerson: (call) =>
    call.transact(async (tx) => {
      const principal = await findPrincipal(tx, call.idOf("person"));
      const person = found(principal?.kind === "person" ? principal : undefined, "person");
      if (!person.deactivated_at) return person;
      await endSessions(tx, person.id);
      await call.audit(tx, "principal.reactivate", person.id);
      return reactivatePrincipal(tx, person.id);
    }),
} satisfies Partial<Handlers>;
