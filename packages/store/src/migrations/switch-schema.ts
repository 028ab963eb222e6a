// The one short transaction of a migration: tables, functions, views and privileges change together, so an
// emit sees all of the old schema or all of the new.
import type pg from "pg";
import { definitionsEntry, type Release, type SqlFile, sha256 } from "./files.ts";
import { becomeOwner, lockWaitMs, MigrationError, runFiles } from "./session.ts";
import { applyToEmptyTables } from "./steps.ts";

const baseline = "0016_baseline.sql";
/** The last migration of release 0.1.0, whose sixteen together made what the baseline makes. */
const baselineAsReleased = "0016_deletion.sql";

// Every emit reads the scope tables first, so it waits there with nothing else begun.
const tablesInLockOrder = `
  select string_agg(oid::regclass::text, ', ' order by array_position('{tenants, projects, environments}', relname), oid)
  from pg_class
  where relnamespace = 'weave'::regnamespace and relkind = 'r'
    and relname not in ('migrations', 'migration_positions', 'schema_release')`;

// They hold no data, and would stand in the way of a change to a table.
const dropViewsAndTriggers = `
  do $$
  declare
    v_statement text;
  begin
    for v_statement in
      select 'drop view ' || string_agg(oid::regclass::text, ', ')
      from pg_class
      where relnamespace = 'weave'::regnamespace and relkind = 'v'
      having count(*) > 0
      union all
      select format('drop trigger %I on %s', t.tgname, t.tgrelid::regclass)
      from pg_trigger t
      join pg_proc p on p.oid = t.tgfoid
      where p.pronamespace = 'weave'::regnamespace
    loop
      execute v_statement;
    end loop;
  end $$`;

// Functions are replaced, not dropped and made again, so that calls under way can finish.
const dropUndefinedFunctions = `
  do $$
  begin
    execute coalesce((
      select 'drop routine ' || string_agg(oid::regprocedure::text, ', ')
      from pg_proc
      where pronamespace = 'weave'::regnamespace and xmin <> pg_current_xact_id()::xid
    ), '');
  end $$`;

/** Returns the names of what it applied, or null if the schema is a later release's. */
export async function switchSchema(client: pg.Client, release: Release): Promise<string[] | null> {
  await becomeOwner(client);
  await runFiles(client, [release.ledger]);
  const { rows: entries } = await client.query<{ name: string; sha256: string }>(
    "select * from weave.migrations",
  );
  const { rows: stamps } = await client.query<{ definitions_sha256: string }>(
    "select * from weave.schema_release",
  );
  if (stamps.length > 0 && (await isLaterRelease(client, release))) return null;

  const isNew = entries.length === 0;
  const pending = pendingMigrations(release, new Map(entries.map(({ name, sha256 }) => [name, sha256])));
  const applied = pending.map(({ name }) => name);
  if (pending.length > 0 || stamps[0]?.definitions_sha256 !== release.definitionsSha256) {
    if (!isNew) await lockTables(client);
    await client.query(`set local check_function_bodies = off; ${dropViewsAndTriggers}`);
    await runFiles(client, [...release.foundations, ...pending, ...release.definitions]);
    await client.query(dropUndefinedFunctions);
    applied.push("functions and views");
  }
  await record(client, release);
  if (isNew) applied.push(...(await applyToEmptyTables(client, release.steps)));

  // Always, because a dump carries no roles, and a restored copy may have another name or owner.
  await client.query("set local role none");
  await runFiles(client, release.privileges);
  return applied;
}

/** Throws if the later release does not serve this one. */
async function isLaterRelease(client: pg.Client, { version }: Release): Promise<boolean> {
  const { rows } = await client.query(
    "select from weave.applied_migrations($1) name where name = 'a later release'",
    [version],
  );
  return rows.length > 0;
}

function pendingMigrations({ migrations }: Release, digests: Map<string, string>): SqlFile[] {
  return migrations.filter(({ name, text }) => {
    const recorded = digests.get(name);
    if (recorded === undefined) return !(name === baseline && digests.has(baselineAsReleased));
    if (recorded === sha256(text)) return false;
    throw new MigrationError(
      `Migration ${name} differs from the one applied to this database. Use the release that made the database, or start from an empty one.`,
    );
  });
}

async function lockTables(client: pg.Client): Promise<void> {
  const { rows } = await client.query<{ tables: string }>(`select (${tablesInLockOrder}) as tables`);
  const tables = rows[0]?.tables;
  // The first lock holds up no emit, so it can wait for as long as autovacuum takes to give way. The second
  // has one time limit for all the tables together.
  await client.query(`set local lock_timeout = '5s'; lock table ${tables} in share update exclusive mode`);
  await client.query(`set local statement_timeout = ${lockWaitMs}`);
  await client.query(`lock table ${tables} in access exclusive mode`);
  await client.query(`set local statement_timeout = 0; set local lock_timeout = ${lockWaitMs}`);
}

async function record(client: pg.Client, release: Release): Promise<void> {
  const { migrations } = release;
  await client.query(
    `with entries as (
       insert into weave.migrations (name, sha256) select * from unnest($1::text[], $2::text[]) on conflict do nothing
     )
     insert into weave.schema_release (release, oldest_release_served, definitions_sha256) values ($3, $4, $5)
     on conflict (singleton) do update set (release, oldest_release_served, definitions_sha256) = ($3, $4, $5)`,
    [
      [...migrations.map(({ name }) => name), definitionsEntry(release)],
      [...migrations.map(({ text }) => sha256(text)), release.definitionsSha256],
      release.version,
      release.oldestServed,
      release.definitionsSha256,
    ],
  );
}
