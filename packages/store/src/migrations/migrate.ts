import pg from "pg";
import { openSession } from "../connecting/pool.ts";
import { type Release, thisRelease } from "./files.ts";
import { isOutdated } from "./schema-state.ts";
import { inTransaction, MigrationError, type Session } from "./session.ts";
import { runStep } from "./steps.ts";
import { switchSchema } from "./switch-schema.ts";

export interface MigrateOptions {
  /** Told of progress, a line at a time. */
  report?: Session["report"];
  /** The SQL to apply, in place of this release's own. */
  release?: Release;
}

/** Brings the database up to this release. Safe to run twice, twice at once, or again after a kill. */
export async function migrate(url: string, options: MigrateOptions = {}): Promise<{ applied: string[] }> {
  const { report = () => {}, release = await thisRelease() } = options;
  const client = await openSession(url);
  const session = { client, report };
  try {
    await checkServer(client);
    const applied = await inTransaction(session, () => switchSchema(client, release));
    if (!applied) return { applied: [] };
    for (const name of applied) report(`Applied ${name}`);
    for (const step of release.steps) {
      if (await runStep(session, step)) applied.push(step.name);
    }
    return { applied };
  } catch (error) {
    throw explain(error);
  } finally {
    await client.end();
  }
}

export const serverRequirement = {
  sql: "current_setting('server_version_num')::integer >= 150000 and current_setting('server_encoding') = 'UTF8'",
  message: "Weave needs PostgreSQL 15 or later, and a database with encoding UTF8.",
};

export async function checkServer(client: pg.Client): Promise<void> {
  const { rows } = await client.query(`select ${serverRequirement.sql} as supported`);
  if (!rows[0].supported) throw new MigrationError(serverRequirement.message);
}

export function explain(error: unknown): unknown {
  if (isOutdated(error)) return new MigrationError(error.message);
  if (error instanceof pg.DatabaseError && error.code === "42501") {
    return new MigrationError(
      `${error.message}. Migrate as a role that has CREATEROLE and may create a schema in this database.`,
    );
  }
  return error;
}
