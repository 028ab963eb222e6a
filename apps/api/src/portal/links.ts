import { found, missingPortalAuthority, Problem } from "@weave-outbox/core";
import { issuePortalLink, listPortalLinks, prunePortalLinks, revokePortalLink } from "@weave-outbox/store";
import { scopeMadeIfAsked } from "../access/create-scope.ts";
import { type Call, forbidden, type Handlers } from "../call.ts";
import { offerOf } from "../catalogue/offer.ts";
import { portalUrl } from "../console/signed-in-url.ts";
import { withStatus } from "./link-status.ts";

function rootOf({ services: { settings, embedding }, caller, host }: Call): string {
  const origin = settings.publicUrl ?? (caller.isApplication ? embedding?.linkOrigin() : `http://${host}`);
  return origin + settings.basePath;
}

export const portalLinkHandlers = {
  createPortalLink: (call) =>
    call.transact(async (tx) => {
      const { caller, input } = call;
      const scope = await scopeMadeIfAsked(call, tx);
      if (!scope)
        throw new Problem("WV-NOT-FOUND", "This project or environment was deleted. Create it again first.");
      const event_types = await offerOf(call, tx, input.event_types);
      const missing = missingPortalAuthority(caller.grants, scope, event_types);
      if (missing.length > 0) throw forbidden(missing);
      // Each new link clears away old ones, so they cannot pile up and no timer is needed.
      await prunePortalLinks(tx, scope.tenantId);
      const link = await issuePortalLink(
        tx,
        scope,
        { ...input, event_types, token_id: caller.tokenId },
        caller.sessionEndsAt,
      );
      await call.audit(tx, "portal_link.create", link.id, input, scope);
      const segments = [scope.tenantId, scope.projectId, scope.environmentId];
      return { ...link, status: "active" as const, url: portalUrl(rootOf(call), segments, link.token) };
    }),

  async listPortalLinks(call) {
    const page = await call.transact((tx) => listPortalLinks(tx, call.scope, call.input));
    return { ...page, items: await withStatus(call, page.items) };
  },

  revokePortalLink: (call) =>
    call.transact(async (tx) => {
      const link = found(await revokePortalLink(tx, call.scope, call.idOf("portal link")), "portal link");
      await call.audit(tx, "portal_link.revoke", link.id);
      return { ...link, status: "revoked" as const };
    }),
} satisfies Partial<Handlers>;
