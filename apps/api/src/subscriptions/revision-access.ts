import { type Capability, can, found, missingReadAuthority, Problem } from "@weave-outbox/core";
import {
  findSubscription,
  resourceNamesOf,
  type Subscription,
  scopeOf,
  type Transaction,
} from "@weave-outbox/store";
import { type Call, forbidden } from "../call.ts";
import { requireOffered } from "../portal/confinement.ts";

/** The revision that the path names, if the caller has any of these capabilities on it. */
export async function subscriptionInPath(
  call: Call,
  tx: Transaction,
  ...anyOf: Capability[]
): Promise<Subscription> {
  const subscription = found(await findSubscription(tx, call.scope, call.reference), "subscription");
  const names = resourceNamesOf(subscription);
  if (!anyOf.some((capability) => can(call.caller.grants, capability, call.scope, names)))
    throw forbidden(anyOf, "or");
  return subscription;
}

/** The same, for what belongs to the destination: an earlier revision's id stands for the current one. */
export async function currentInPath(
  call: Call,
  tx: Transaction,
  ...anyOf: Capability[]
): Promise<Subscription> {
  const named = await subscriptionInPath(call, tx, ...anyOf);
  return named.current ? named : found(await findSubscription(tx, call.scope, named.name), "subscription");
}

export function requireEnabled({ active }: Subscription): void {
  if (!active) throw new Problem("WV-DELIVERY-STATE", "This subscription is disabled. Save it again first.");
}

export function requireReadAuthority(
  call: Call,
  subscription: Pick<Subscription, "tenant_id" | "project_id" | "environment_id">,
  eventTypes: string[],
): void {
  const { grants, portalLink } = call.caller;
  // A link has its maker's read authority for the types that it offers, checked on admission.
  if (portalLink) requireOffered(portalLink.event_types, eventTypes);
  const missing = portalLink ? [] : missingReadAuthority(grants, scopeOf(subscription), eventTypes);
  if (missing.length > 0) throw forbidden(missing);
}
