import { roles } from "@weave-outbox/core";
import { and, eq, isNull } from "drizzle-orm";
import { Database, type Transaction } from "../database.ts";
import { requireCurrentSchema } from "../migrations/index.ts";
import { principals } from "../schema/index.ts";
import { platformTenantId } from "../scoping.ts";
import { lockRecord } from "../statements.ts";
import { writeAudit } from "./audit.ts";
import { ensureGrant } from "./grants.ts";
import { ensureEnvironment, type ScopeNames } from "./named-scope.ts";
import { createPrincipal } from "./principals.ts";
import { issueToken } from "./tokens.ts";

export interface Bootstrapped {
  tenant_id: string;
  project_id: string;
  environment_id: string;
  principal_id: string;
  token: string;
}

const principalName = "bootstrap";

/** Makes the scope and a principal with every role, where they are missing, and issues a new token. */
export async function bootstrap(url: string, names: ScopeNames): Promise<Bootstrapped> {
  const db = new Database({ url, role: "owner", poolSize: 1 });
  try {
    await requireCurrentSchema(db);
    return await db.transaction(platformTenantId, (tx) => furnish(tx, names));
  } finally {
    await db.close();
  }
}

async function furnish(tx: Transaction, names: ScopeNames): Promise<Bootstrapped> {
  await lockRecord(tx, principalName);
  const { tenantId, projectId, environmentId } = await ensureEnvironment(tx, names);

  const [existing] = await tx
    .select()
    .from(principals)
    .where(
      and(
        eq(principals.tenant_id, platformTenantId),
        eq(principals.kind, "member"),
        eq(principals.name, principalName),
        isNull(principals.deactivated_at),
      ),
    )
    .orderBy(principals.id);
  const platform = { tenantId: platformTenantId, projectId: null, environmentId: null };
  const { id: principal_id } = existing ?? (await createPrincipal(tx, platform, principalName));

  for (const role of roles) {
    const scope = role === "platform_admin" ? platform : { ...platform, tenantId };
    await ensureGrant(tx, scope, { principal_id, role, resources: [] });
  }
  const { id, token } = await issueToken(tx, {
    tenant_id: platformTenantId,
    principal_id,
    name: principalName,
  });
  for (const tenant_id of [platformTenantId, tenantId]) {
    await writeAudit(tx, { tenant_id, principal_id, actor: "cli", action: "bootstrap", resource_id: id });
  }
  return { tenant_id: tenantId, project_id: projectId, environment_id: environmentId, principal_id, token };
}
