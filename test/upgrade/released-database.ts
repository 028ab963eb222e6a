import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { handle } from "../harness/api-client.ts";
import { connect, createDatabase, handleSecret } from "../harness/index.ts";

const folder = new URL("./format-1/", import.meta.url);
const readSql = (name) => readFileSync(new URL(name, folder), "utf8").replaceAll("\r\n", "\n");

const ledger = `
  create schema weave;
  create table weave.migrations (
    name text primary key,
    sha256 text not null,
    applied_at timestamptz not null default now()
  );
  create function weave.applied_migrations() returns setof text
  language sql stable security definer set search_path = '' as 'select name from weave.migrations'`;

/** A database as `weave migrate` of release 0.1.0 leaves it, with the rows of a recording if one is given. */
export async function createReleasedDatabase({ recording = undefined, serverUrl = undefined } = {}) {
  const db = await createDatabase({ migrated: false, serverUrl });
  const client = await connect(db.url);
  await client.query(`begin; ${ledger}`);
  for (const name of readdirSync(folder).sort()) {
    if (!/^\d{4}_/.test(name)) continue;
    const text = readSql(name);
    await client.query(text);
    const digest = createHash("sha256").update(text).digest("hex");
    await client.query("insert into weave.migrations (name, sha256) values ($1, $2)", [name, digest]);
  }
  await client.query(readSql("privileges.sql"));
  if (recording) await load(client, recording);
  await client.query("commit");
  await client.end();
  return db;
}

async function load(client, { tables, sequence }) {
  for (const { table, columns, records } of tables.filter(({ records }) => records.length > 0)) {
    // What the triggers would add is among the recorded rows.
    await client.query(`alter table weave.${table} disable trigger user; delete from weave.${table}`);
    await client.query(
      `insert into weave.${table} (${columns}) select ${columns} from json_populate_recordset(null::weave.${table}, $1)`,
      [JSON.stringify(records)],
    );
    await client.query(`alter table weave.${table} enable trigger user`);
  }
  await client.query("select setval('weave.ordering_sequence', $1)", [sequence]);
}

/** The settings with which the recorded installation ran. */
export const settingsOf = (db, { masterKey }) => ({
  WEAVE_DATABASE_URL: db.url,
  WEAVE_MASTER_KEY: masterKey,
  WEAVE_HTTP_PRIVATE_NETWORKS: '["127.0.0.0/8"]',
  WEAVE_URL_PRIVATE_NETWORKS: '["127.0.0.0/8"]',
  WEAVE_CONNECTION_SECRET_TEST: handleSecret,
  WEAVE_SECRET_GRANTS: JSON.stringify([
    { scope: "default/default/default", handle, provider: "env", locator: "WEAVE_CONNECTION_SECRET_TEST" },
  ]),
});
