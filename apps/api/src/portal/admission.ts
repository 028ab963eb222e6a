import {
  type Capability,
  can,
  missingPortalAuthority,
  type Operation,
  Problem,
  type Role,
  roleCapabilities,
} from "@weave-outbox/core";
import { authenticatePortalLink, type Caller, type Credential, type Database } from "@weave-outbox/store";

/**
 * The caller behind a portal link. Its grants are worked out on every request, from what its maker may
 * do now, and list the customer's own subscriptions as their resources.
 */
export async function admitPortalLink(
  db: Database,
  credential: Credential,
  operation: Operation,
  withGroups: (maker: Caller) => Promise<Caller | null>,
): Promise<Caller> {
  const access = await authenticatePortalLink(db, credential);
  const maker = access && (await withGroups(access.maker));
  if (!access || !maker) {
    throw new Problem("WV-UNAUTHENTICATED", "This link has expired or been revoked. Ask for a new one.");
  }
  const { link, environmentId, subscriptionIds } = access;
  if (!operation.portal || maker.scope.environmentId !== environmentId) {
    throw new Problem(
      "WV-FORBIDDEN",
      "A portal link gives access only to its own subscriptions and their deliveries.",
    );
  }
  if (missingPortalAuthority(maker.grants, maker.scope, link.event_types).length > 0) {
    throw new Problem("WV-FORBIDDEN", "This link no longer works. Ask for a new one.");
  }

  const retries = can(maker.grants, "delivery.retry", maker.scope);
  const roles: Role[] = link.read_only ? ["viewer"] : ["deployer", retries ? "operator" : "viewer"];
  const held: Capability[] = ["event.read", ...roles.flatMap((role) => roleCapabilities[role])];
  const { capabilities } = operation;
  if (capabilities.length > 0 && !capabilities.some((capability) => held.includes(capability))) {
    const limit = link.read_only ? "is for viewing only" : "cannot send or close deliveries";
    throw new Problem("WV-FORBIDDEN", `This link ${limit}. Ask for one that allows more.`);
  }
  // The link's own id keeps the list from being empty, which would mean every resource.
  const resources = [link.id, ...subscriptionIds];
  return {
    ...maker,
    principalId: link.id,
    principalName: "Portal link",
    portalLink: link,
    grants: roles.map((role) => ({ ...maker.scope, role, resources })),
  };
}
