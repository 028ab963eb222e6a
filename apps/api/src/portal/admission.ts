import {
  can,
  isOffered,
  missingPortalAuthority,
  type Operation,
  Problem,
  type Role,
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
  const { link, environmentId, subscriptions } = access;
  if (!operation.portal || maker.scope.environmentId !== environmentId) {
    throw new Problem(
      "WV-FORBIDDEN",
      "A portal link reaches only its own subscriptions and their deliveries, in its own environment.",
    );
  }
  if (missingPortalAuthority(maker.grants, maker.scope, link.event_types).length > 0) {
    throw new Problem("WV-FORBIDDEN", "This link's maker has lost the authority for it. Ask for a new one.");
  }

  const reachable = subscriptions.filter(({ eventTypes }) =>
    eventTypes.every((type) => isOffered(link.event_types, type)),
  );
  // The link's own id keeps the list from being empty, which would mean every resource.
  const resources = [link.id, ...reachable.map(({ id }) => id)];
  const roles: Role[] = [
    "deployer",
    can(maker.grants, "delivery.retry", maker.scope) ? "operator" : "viewer",
  ];
  return {
    ...maker,
    principalId: link.id,
    principalName: "Portal link",
    portalLink: link,
    grants: roles.map((role) => ({ ...maker.scope, role, resources })),
  };
}
