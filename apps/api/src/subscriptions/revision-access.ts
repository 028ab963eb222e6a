import { type Capability, can, found, missingReadAuthority, Problem } from "@weave-outbox/core";
import { findRevision, type Revision, resourceNamesOf, scopeOf, type Transaction } from "@weave-outbox/store";
import { type Call, forbidden } from "../call.ts";
import { requireOffered } from "../portal/confinement.ts";

/** The revision that the path names, if the caller has any of these capabilities on it. */
export async function revisionInPath(call: Call, tx: Transaction, ...anyOf: Capability[]): Promise<Revision> {
  const revision = found(await findRevision(tx, call.scope, call.reference), "subscription");
  const names = resourceNamesOf(revision);
  if (!anyOf.some((capability) => can(call.caller.grants, capability, call.scope, names)))
    throw forbidden(anyOf, "or");
  return revision;
}

/** The same, for what belongs to the subscription: an earlier revision's id stands for the current one. */
export async function currentInPath(call: Call, tx: Transaction, ...anyOf: Capability[]): Promise<Revision> {
  const named = await revisionInPath(call, tx, ...anyOf);
  return named.current ? named : found(await findRevision(tx, call.scope, named.name), "subscription");
}

export function requireEnabled({ active }: Revision): void {
  if (!active) throw new Problem("WV-DELIVERY-STATE", "This subscription is disabled. Save it again first.");
}

export function requireReadAuthority(
  call: Call,
  revision: Pick<Revision, "tenant_id" | "project_id" | "environment_id">,
  eventTypes: string[],
): void {
  const { grants, portalLink } = call.caller;
  // A link has its maker's read authority for the types that it offers, checked on admission.
  if (portalLink) requireOffered(portalLink.event_types, eventTypes);
  const missing = portalLink ? [] : missingReadAuthority(grants, scopeOf(revision), eventTypes);
  if (missing.length > 0) throw forbidden(missing);
}
