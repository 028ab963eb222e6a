// The principal of an application that runs Weave in its own process.
import { roles } from "@weave-outbox/core";
import { eq, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { principals, tenants, tokens } from "../schema/index.ts";
import { platformTenantId } from "../scoping.ts";
import { lockRecord, only } from "../statements.ts";
import { ensureGrant } from "./grants.ts";

const name = "application";

/**
 * Gives a tenant its application's principal, with every role in that tenant, unless it has one. Returns the
 * key that authenticates it, or undefined if no tenant has this name.
 *
 * Portal links last as long as their maker's token, so the principal has a row in `tokens`. That row holds the
 * key where a hash belongs. The key is longer than any SHA-256, so no token that a caller sends can match it.
 */
export async function ensureApplication(db: Database, tenant: string): Promise<Buffer | undefined> {
  const [found] = await db.transaction(platformTenantId, (tx) =>
    tx.select({ id: tenants.id }).from(tenants).where(eq(tenants.name, tenant)),
  );
  if (!found) return undefined;
  const { id: tenant_id } = found;
  const key = Buffer.from(`${name}:${tenant_id}`);
  await db.transaction(tenant_id, async (tx) => {
    await lockRecord(tx, tenant_id, name);
    const [token] = await tx.select().from(tokens).where(eq(tokens.sha256, key));
    let principal_id = token?.principal_id;
    if (!principal_id) {
      const principal = { tenant_id, name, kind: sql`${name}` };
      principal_id = only(await tx.insert(principals).values(principal).returning()).id;
      await tx.insert(tokens).values({ tenant_id, principal_id, name, sha256: key });
    }
    const scope = { tenantId: tenant_id, projectId: null, environmentId: null };
    for (const role of roles) {
      if (role !== "platform_admin") await ensureGrant(tx, scope, { principal_id, role, resources: [] });
    }
  });
  return key;
}
