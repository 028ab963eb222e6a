import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import type { Database } from "../database.ts";
import { definitionsEntry, thisRelease } from "./files.ts";
import { MigrationError } from "./session.ts";

export type SchemaState = "current" | "behind" | "missing";

const watchEveryMs = 2_000;

/**
 * A later release's schema is current for as long as it serves this one, so running replicas can outlive an
 * upgrade. Once it does not, this throws a MigrationError that says so.
 */
export async function schemaState(db: Database): Promise<SchemaState> {
  const release = await thisRelease();
  try {
    const rows = await db.query<{ name: string }>("select name from weave.applied_migrations($1) as name", [
      release.version,
    ]);
    const applied = new Set(rows.map(({ name }) => name));
    const hasDefinitions = applied.has(definitionsEntry(release)) || applied.has("a later release");
    const hasTables = [...release.migrations, ...release.steps].every(({ name }) => applied.has(name));
    return hasDefinitions && hasTables ? "current" : "behind";
  } catch (error) {
    if (isOutdated(error)) throw new MigrationError(error.message);
    const code = error instanceof pg.DatabaseError ? error.code : undefined;
    // No such function.
    if (code === "42883") return "behind";
    // No such role, or schema.
    if (code === "22023" || code === "3F000") return "missing";
    throw error;
  }
}

export async function requireCurrentSchema(db: Database): Promise<void> {
  const state = await schemaState(db);
  if (state !== "current") {
    throw new MigrationError(`The database's weave schema is ${state}. Run \`weave migrate\` first.`);
  }
}

/** Resolves with the reason to stop once the schema no longer serves this release, or with nothing once closed. */
export async function watchSchema(db: Database): Promise<Error | undefined> {
  while (!db.pool.ending) {
    await sleep(watchEveryMs, null, { ref: false });
    const result = await schemaState(db).catch((error: unknown) => error);
    if (result instanceof MigrationError) return result;
  }
  return undefined;
}

export function isOutdated(error: unknown): error is pg.DatabaseError {
  return error instanceof pg.DatabaseError && error.code === "WV426";
}
