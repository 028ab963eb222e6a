import { readPortalSettings, updatePortalSettings } from "@weave-outbox/store";
import type { Handlers } from "../call.ts";

export const portalSettingsHandlers = {
  readPortalSettings: ({ services, scope }) => readPortalSettings(services.db, scope.tenantId),

  updatePortalSettings: (call) =>
    call.transact(async (tx) => {
      await call.audit(tx, "portal_settings.update", null, call.input);
      return updatePortalSettings(tx, call.scope.tenantId, call.input);
    }),
} satisfies Partial<Handlers>;
