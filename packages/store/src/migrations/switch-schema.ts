import type pg from "pg";
import type { Release } from "./files.ts";
import { type Ledger, planSwitch } from "./plan.ts";
import { becomeOwner, runFiles } from "./session.ts";

/** Returns the names of what it applied, or null if the schema is a later release's. */
export async function switchSchema(client: pg.Client, release: Release): Promise<string[] | null> {
  await becomeOwner(client);
  await runFiles(client, [release.ledger]);
  const ledger = await readLedger(client);
  if (await isLaterRelease(client, release, ledger)) return null;

  const { applied, rounds } = planSwitch(release, ledger);
  for (const files of rounds) await runFiles(client, files);
  return applied;
}

/** Changes nothing, so it also reads a database that lacks some of the migrator's tables. */
export async function readLedger(client: pg.Client): Promise<Ledger> {
  const rowsOf = async (table: string): Promise<pg.QueryResultRow[]> => {
    const { rowCount } = await client.query("select where to_regclass($1) is not null", [table]);
    return rowCount === 0 ? [] : (await client.query(`select * from ${table}`)).rows;
  };
  const entries = await rowsOf("weave.migrations");
  const [stamp] = await rowsOf("weave.schema_release");
  return {
    digests: new Map(entries.map(({ name, sha256 }) => [name, sha256])),
    definitionsSha256: stamp?.definitions_sha256,
  };
}

/** Throws if the later release does not serve this one. */
export async function isLaterRelease(
  client: pg.Client,
  { version }: Release,
  ledger: Ledger,
): Promise<boolean> {
  if (ledger.definitionsSha256 === undefined) return false;
  const { rows } = await client.query(
    "select from weave.applied_migrations($1) name where name = 'a later release'",
    [version],
  );
  return rows.length > 0;
}
