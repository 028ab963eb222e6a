import { createHash } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import type { Database } from "./database.ts";

export type SchemaState = "current" | "behind" | "missing";

export class MigrationError extends Error {
  override readonly name = "MigrationError";
}

// The build copies migrations/ beside this module.
const folder = new URL("./migrations/", import.meta.url);
// A migration that waits for a lock makes every emit queue behind it, so it waits briefly and tries again.
const lockTimeoutMs = 200;
const lockTries = 60;

const ledger = `
  create schema if not exists weave;
  create table if not exists weave.migrations (
    name text primary key,
    sha256 text not null,
    applied_at timestamptz not null default now()
  );
  create or replace function weave.applied_migrations() returns setof text
  language sql stable security definer set search_path = '' as 'select name from weave.migrations'`;

/** Applies the migrations that the database lacks, all or none. Safe to run twice, or twice at once. */
export async function migrate(url: string): Promise<{ applied: string[] }> {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 10_000 });
  client.on("error", () => {});
  await client.connect();
  try {
    await checkServer(client);
    for (let tries = 1; ; tries++) {
      try {
        return { applied: await applyPending(client) };
      } catch (error) {
        if (!(error instanceof pg.DatabaseError)) throw error;
        if (error.code !== "55P03" || tries === lockTries) throw explain(error);
        await client.query("rollback");
        await sleep(1_000);
      }
    }
  } finally {
    await client.end();
  }
}

/** A schema with newer migrations than this release knows is current: running replicas outlive an upgrade. */
export async function schemaState(db: Database): Promise<SchemaState> {
  try {
    const rows = await db.query<{ name: string }>("select name from weave.applied_migrations() as name");
    const applied = new Set(rows.map(({ name }) => name));
    return (await migrationNames()).every((name) => applied.has(name)) ? "current" : "behind";
  } catch (error) {
    // No such role, schema or function.
    const absent =
      error instanceof pg.DatabaseError && ["22023", "3F000", "42883"].includes(error.code ?? "");
    if (absent) return "missing";
    throw error;
  }
}

export async function requireCurrentSchema(db: Database): Promise<void> {
  const state = await schemaState(db);
  if (state !== "current") {
    throw new MigrationError(`The database's weave schema is ${state}. Run \`weave migrate\` first.`);
  }
}

async function migrationNames(): Promise<string[]> {
  return (await readdir(folder)).filter((name) => /^\d{4}_/.test(name)).sort();
}

async function checkServer(client: pg.Client): Promise<void> {
  const { rows } = await client.query(
    `select current_setting('server_version_num')::integer >= 150000
        and current_setting('server_encoding') = 'UTF8' as supported`,
  );
  if (!rows[0].supported) {
    throw new MigrationError("Weave needs PostgreSQL 15 or later, and a database with encoding UTF8.");
  }
}

async function applyPending(client: pg.Client): Promise<string[]> {
  await client.query(`
    begin isolation level read committed;
    select pg_advisory_xact_lock(x'77656176'::integer, 1);
    set local lock_timeout = ${lockTimeoutMs};
    ${ledger}`);
  const { rows } = await client.query<{ name: string; sha256: string }>("select * from weave.migrations");
  const digests = new Map(rows.map(({ name, sha256 }) => [name, sha256]));
  const applied: string[] = [];
  for (const name of await migrationNames()) {
    const text = await readSql(name);
    const digest = createHash("sha256").update(text).digest("hex");
    const recorded = digests.get(name);
    if (recorded === digest) continue;
    if (recorded !== undefined) {
      throw new MigrationError(
        `Migration ${name} differs from the one applied to this database. Use the release that made the database, or start from an empty one.`,
      );
    }
    await client.query(text);
    await client.query("insert into weave.migrations (name, sha256) values ($1, $2)", [name, digest]);
    applied.push(name);
  }
  await client.query(await readSql("privileges.sql"));
  await client.query("commit");
  return applied;
}

async function readSql(name: string): Promise<string> {
  // A checkout on Windows must give the same digest.
  return (await readFile(new URL(name, folder), "utf8")).replaceAll("\r\n", "\n");
}

function explain(error: pg.DatabaseError): Error {
  if (error.code === "55P03") {
    return new MigrationError(
      "A long transaction kept a lock that the migration needs. End it, then migrate again.",
    );
  }
  if (error.code === "42501") {
    return new MigrationError(
      `${error.message}. Migrate as a role that has CREATEROLE and may create a schema in this database.`,
    );
  }
  return error;
}
