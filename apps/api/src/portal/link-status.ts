import { missingPortalAuthority, type OutputOf } from "@weave-outbox/core";
import {
  type EnvironmentScope,
  makersOfPortalLinks,
  type PortalLink,
  sessionAccess,
} from "@weave-outbox/store";
import type { Call } from "../call.ts";

type Status = OutputOf<"revokePortalLink">["status"];

/** A link also ends with its maker's token or authority, which its own row does not show. */
export async function withStatus(
  { services: { db }, scope }: Call<EnvironmentScope>,
  links: PortalLink[],
): Promise<(PortalLink & { status: Status })[]> {
  const unended = links.filter(({ revoked_at, expires_at }) => !revoked_at && expires_at > new Date());
  const makers = await makersOfPortalLinks(
    db,
    scope,
    unended.map(({ id }) => id),
  );

  async function statusOf({ id, revoked_at, event_types }: PortalLink): Promise<Status> {
    const maker = makers.get(id);
    if (maker === undefined) return revoked_at ? "revoked" : "expired";
    if (maker === null) return "ended";
    const groups = maker.isPerson ? await sessionAccess(db, maker.tokenId, scope.tenantId) : { grants: [] };
    const grants = groups ? [...maker.grants, ...groups.grants] : [];
    return missingPortalAuthority(grants, scope, event_types).length === 0 ? "active" : "ended";
  }
  return Promise.all(links.map(async (link) => ({ ...link, status: await statusOf(link) })));
}
