import type { Database, Transaction } from "../database.ts";
import { portalSettings } from "../schema/index.ts";
import { only } from "../statements.ts";

export type PortalSettings = Omit<typeof portalSettings.$inferSelect, "tenant_id">;

export const defaultPortalSettings: PortalSettings = {
  origins: [],
  name: null,
  logo_url: null,
  accent_color: null,
  dark_accent_color: null,
  theme: null,
  return_url: null,
};

/** By the tenant's id or name. A tenant that does not exist looks like one that has set nothing. */
export async function readPortalSettings(db: Database, tenant: string): Promise<PortalSettings> {
  const [settings] = await db.query<PortalSettings>("select * from weave.public_portal_settings($1)", [
    tenant,
  ]);
  return settings ?? defaultPortalSettings;
}

/** Changes only the fields given, so that two people's edits do not undo each other. */
export async function updatePortalSettings(
  tx: Transaction,
  tenant_id: string,
  edit: Partial<PortalSettings>,
): Promise<PortalSettings> {
  const values = { ...edit, tenant_id };
  const upsert = tx
    .insert(portalSettings)
    .values(values)
    .onConflictDoUpdate({ target: portalSettings.tenant_id, set: values });
  return only(await upsert.returning());
}
