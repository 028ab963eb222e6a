import { ensureEnvironment, type ScopeNames } from "../access/named-scope.ts";
import { Database } from "../database.ts";
import { type MigrateOptions, migrate } from "../migrations/index.ts";
import { type EnvironmentScope, platformTenantId } from "../scoping.ts";

export interface Installed {
  /** The names of the migrations that this call applied. */
  applied: string[];
  scope: EnvironmentScope;
}

/** Migrates, and creates the scope if it is missing. Safe to run twice, twice at once, or again after a kill. */
export async function install(
  url: string,
  names: ScopeNames,
  options: MigrateOptions = {},
): Promise<Installed> {
  const { applied } = await migrate(url, options);
  const db = new Database({ url, role: "owner", poolSize: 1 });
  try {
    return { applied, scope: await db.transaction(platformTenantId, (tx) => ensureEnvironment(tx, names)) };
  } finally {
    await db.close();
  }
}
