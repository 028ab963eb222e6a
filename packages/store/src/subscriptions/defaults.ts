import type { SubscriptionDefaults } from "@weave-outbox/core";
import type { Transaction } from "../database.ts";
import { run } from "../statements.ts";

export interface TenantDefaults {
  settings: SubscriptionDefaults;
  updated_at: Date | null;
}

export async function readTenantDefaults(tx: Transaction, tenantId: string): Promise<TenantDefaults> {
  const [row] = await run<TenantDefaults>(
    tx,
    "select settings, updated_at from weave.subscription_defaults where tenant_id = $1",
    [tenantId],
  );
  return row ?? { settings: {}, updated_at: null };
}

/** Merges in one statement, so that edits of different fields both count. A null removes its field. */
export async function editTenantDefaults(tx: Transaction, tenantId: string, edit: object): Promise<void> {
  await run(
    tx,
    `insert into weave.subscription_defaults as d (tenant_id, settings)
     values ($1, jsonb_strip_nulls($2::jsonb))
     on conflict (tenant_id) do update set settings = jsonb_strip_nulls(d.settings || $2::jsonb), updated_at = now()`,
    [tenantId, JSON.stringify(edit)],
  );
}
