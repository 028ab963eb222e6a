import { type Capability, found, missingReadAuthority, Problem } from "@weave-outbox/core";
import {
  type EnvironmentScope,
  findRevision,
  lockProjects,
  type Revision,
  resourceNamesOf,
  retryingLocks,
  scopeOf,
  type Transaction,
} from "@weave-outbox/store";
import { type Call, forbidden } from "../call.ts";
import { requireOffered } from "../portal/confinement.ts";

/** The revision that the path names, if the caller has any of these capabilities on it. */
export async function revisionInPath(call: Call, tx: Transaction, ...anyOf: Capability[]): Promise<Revision> {
  const revision = found(await findRevision(tx, call.scope, call.reference), "subscription", call.reference);
  call.requireOn("subscription", resourceNamesOf(revision), anyOf, call.reference);
  return revision;
}

/** The same, for what belongs to the subscription: an earlier revision's id stands for the current one. */
export async function currentInPath(call: Call, tx: Transaction, ...anyOf: Capability[]): Promise<Revision> {
  const named = await revisionInPath(call, tx, ...anyOf);
  if (named.deleted_at) throw new Problem("WV-NOT-FOUND", "This subscription was deleted.");
  return named.current ? named : found(await findRevision(tx, call.scope, named.name), "subscription");
}

/** Runs a change to the subscription in the path, in its turn among the changes to its project. */
export function changing<Result>(
  call: Call<EnvironmentScope>,
  change: (tx: Transaction, current: Revision) => Promise<Result>,
): Promise<Result> {
  const { tenantId, projectId } = call.scope;
  return retryingLocks(call.services.db, tenantId, async (tx) => {
    await lockProjects(tx, tenantId, [projectId]);
    return change(tx, await currentInPath(call, tx, "subscription.manage"));
  });
}

export function requireEnabled({ active }: Revision): void {
  if (!active) throw new Problem("WV-DELIVERY-STATE", "This subscription is disabled. Enable it first.");
}

export function requireRoomForOneMore({ services, caller }: Call, enabledInProject = 0): void {
  const limit = services.settings.maxActiveSubscriptions;
  if (enabledInProject < limit) return;
  throw new Problem(
    "WV-SUBSCRIPTION-LIMIT",
    `This ${caller.portalLink ? "account" : "project"} has ${limit} active subscriptions, its limit. Disable one first.`,
  );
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
