import { found, missingPortalAuthority } from "@weave-outbox/core";
import { issuePortalLink, listPortalLinks, prunePortalLinks, revokePortalLink } from "@weave-outbox/store";
import { forbidden, type Handlers } from "../call.ts";
import { offerOf } from "../catalogue/offer.ts";
import { signedInUrl } from "../console/signed-in-url.ts";

export const portalLinkHandlers = {
  createPortalLink: (call) =>
    call.transact(async (tx) => {
      const { caller, scope, input } = call;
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
      await call.audit(tx, "portal_link.create", link.id, input);
      const origin = call.services.settings.publicUrl ?? `http://${call.host}`;
      const segments = [scope.tenantId, scope.projectId, scope.environmentId];
      return { ...link, url: signedInUrl(origin, segments, link.token) };
    }),

  listPortalLinks: (call) => call.transact((tx) => listPortalLinks(tx, call.scope, call.input)),

  revokePortalLink: (call) =>
    call.transact(async (tx) => {
      const link = found(await revokePortalLink(tx, call.scope, call.idOf("portal link")), "portal link");
      await call.audit(tx, "portal_link.revoke", link.id);
      return link;
    }),
} satisfies Partial<Handlers>;
