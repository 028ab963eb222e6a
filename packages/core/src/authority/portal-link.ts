import { isBuiltInEventType } from "../built-in-events.ts";
import { type Capability, can, type Grant, type Scope } from "./roles.ts";
import { missingReadAuthority } from "./subscription-authority.ts";

export const portalTokenPrefix = "wvp_";

/** Whether everything that an event type or a wildcard can match is among the offered ones. */
export function isOffered(offered: string[], wanted: string): boolean {
  const isApplicationType = !wanted.startsWith("weave.") && !isBuiltInEventType(wanted);
  return offered.some(
    (offer) =>
      offer === wanted || (isApplicationType && offer.endsWith("*") && wanted.startsWith(offer.slice(0, -1))),
  );
}

/** Whether a link may show the data of an event that its customer was sent. */
export function offersDataOf(offered: string[], eventType: string): boolean {
  return eventType === "weave.test" || isOffered(offered, eventType);
}

/** What these grants lack for making a link that offers these types, or for keeping one in force. */
export function missingPortalAuthority(grants: Grant[], scope: Scope, offered: string[]): Capability[] {
  const needed: Capability[] = ["subscription.manage", "delivery.read"];
  const missing = needed.filter((capability) => !can(grants, capability, scope));
  return [...new Set([...missing, ...missingReadAuthority(grants, scope, offered)])];
}
