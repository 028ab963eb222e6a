import { spawnSync } from "node:child_process";
import { migrate } from "@weave-outbox/store";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { connect, createDatabase, runOnce, runWeave } from "../harness/index.ts";
import { dumpSchema } from "../harness/schema-dump.ts";
import { withClientPrograms } from "../harness/server.ts";
import { readRecording } from "../upgrade/recording.ts";
import { createReleasedDatabase } from "../upgrade/released-database.ts";

async function print(flags, env = {}) {
  const result = await runWeave(["migrate", "--print-sql", ...flags], { env });
  expect(result).toMatchObject({ status: 0 });
  return result;
}

function psql(db, input, ...flags) {
  const args = [db.url, "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file=-", ...flags];
  return spawnSync("psql", args, { input, env: withClientPrograms(), encoding: "utf8" });
}

async function untilTheEnd(creating) {
  const db = await creating;
  onTestFinished(db.drop);
  return db;
}

const emptyDatabase = () => untilTheEnd(createDatabase({ migrated: false }));
const ledgerOf = (db) => db.sql("select name, sha256 from weave.migrations order by name");

const migrated = await createDatabase();
afterAll(migrated.drop);
const expectedSchema = await dumpSchema(migrated);
const { stdout: fresh } = await print(["--scope", "acme/shop/live"]);
const emit = "select weave.emit('acme/shop/live', 'order.paid', '{}')";

async function expectInstalled(db) {
  expect(await dumpSchema(db)).toBe(expectedSchema);
  expect(await ledgerOf(db)).toEqual(await ledgerOf(migrated));
  expect(await migrate(db.url)).toEqual({ applied: [] });
  expect(await db.sql(emit)).toHaveLength(1);
}

test.each([["--single-transaction"], ["--quiet"]])(
  "psql %s installs what weave migrate does",
  async (flag) => {
    const db = await emptyDatabase();
    expect(psql(db, fresh, flag)).toMatchObject({ status: 0, stderr: "" });
    const doctor = await runWeave(["doctor"], { env: { WEAVE_DATABASE_URL: db.url } });
    expect(doctor.stdout).toMatch(/^ok +migrations/m);
    await expectInstalled(db);
  },
);

test("a login without CREATEROLE gets a short error, whose statements are enough", async () => {
  const db = await emptyDatabase();
  await runOnce(db.adminUrl, `alter role ${db.name} nocreaterole`);
  const { status, stderr } = psql(db, fresh);
  expect(status).not.toBe(0);
  expect(stderr).toContain(`The login ${db.name} lacks the rights to install Weave`);
  expect(stderr.split("\n").length).toBeLessThan(12);

  await runOnce(db.adminUrl, ...stderr.match(/^ {2}(create|grant) .*;$/gm));
  expect(psql(db, fresh)).toMatchObject({ status: 0, stderr: "" });
  expect(await db.sql(emit)).toHaveLength(1);
});

test("a driver runs it among a tool's own statements, inside a savepoint, and no setting changes", async () => {
  const db = await emptyDatabase();
  const client = await connect(db.adminUrl);
  const settings = async () =>
    (await client.query("select name, setting, current_user from pg_settings order by name")).rows;
  await client.query(`set role ${db.name}; set standard_conforming_strings = off; set lock_timeout = '7s'`);
  // The language brings settings of its own when it is first used.
  await client.query("do $$ begin end $$");
  const ofSession = await settings();
  await client.query("begin; set local statement_timeout = '90s'; savepoint tool");
  const ofTransaction = await settings();

  await client.query(`create table earlier (id integer);\n${fresh}\ncreate table later (id integer);`);
  expect(await settings()).toEqual(ofTransaction);
  await client.query("commit");
  expect(await settings()).toEqual(ofSession);
  await client.end();

  expect(await db.sql("select from public.earlier, public.later")).toEqual([]);
  await expectInstalled(db);
});

test("it holds nothing that a migration tool would read as its own", () => {
  expect(fresh).not.toMatch(/^\s*\\|\$\{|index concurrently|statement-breakpoint/m);
});

test("where Weave is installed it changes nothing, even for a login with no rights there", async () => {
  const username = `${migrated.name}_app`;
  await runOnce(migrated.adminUrl, `create role ${username} login password 'secret'`);
  onTestFinished(() => runOnce(migrated.adminUrl, `drop role ${username}`));
  const url = Object.assign(new URL(migrated.url), { username, password: "secret" }).href;
  expect(psql({ url }, fresh)).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("already installed"),
  });
  expect(await migrated.sql("select from weave.tenants")).toEqual([]);
});

test("names stay text, and --app-login lets another login emit", async () => {
  const db = await emptyDatabase();
  const [login, scope] = [`${db.name} "o'$weave1$`, "it's/$weave2$ \\/%s é"];
  const client = await connect(db.adminUrl);
  await client.query(`create role ${client.escapeIdentifier(login)}`);
  await db.sql((await print(["--scope", scope, "--app-login", login])).stdout);
  await client.query(`set role ${client.escapeIdentifier(login)}`);
  expect((await client.query("select weave.emit($1, 'order.paid', '{}')", [scope])).rowCount).toBe(1);
  await client.query(`reset role; drop role ${client.escapeIdentifier(login)}`);
  await client.end();
});

test("an upgrade from 0.1.0 gives the same schema and rows, with its steps or with weave migrate after it", async () => {
  const released = () => untilTheEnd(createReleasedDatabase({ recording: readRecording() }));
  const [byMigrator, inTwoParts, atOnce] = [await released(), await released(), await released()];
  await migrate(byMigrator.url);

  const firstPart = await print(["--from", "0.1.0"]);
  expect(firstPart.stderr).toContain("Run `weave migrate` after it");
  expect(psql(inTwoParts, firstPart.stdout, "--single-transaction")).toMatchObject({ status: 0 });
  const { applied } = await migrate(inTwoParts.url);
  expect(applied).toEqual([...firstPart.stdout.matchAll(/^-- {3}(\S+)$/gm)].map(([, name]) => name));

  const whole = await print(["--from", "database", "--with-steps"], { WEAVE_DATABASE_URL: atOnce.url });
  expect(whole.stderr).toBe("");
  await atOnce.sql(whole.stdout);
  expect(await migrate(atOnce.url)).toEqual({ applied: [] });

  const rewritten = (db) =>
    db.sql(`select
      array(select (id, kind, connection_id)::text from weave.revisions order by id) as revisions,
      array(select (delivery_id, code, replaced_by)::text from weave.incidents order by delivery_id) as incidents`);
  for (const db of [inTwoParts, atOnce]) {
    expect(await dumpSchema(db)).toBe(await dumpSchema(byMigrator));
    expect(await rewritten(db)).toEqual(await rewritten(byMigrator));
  }
  expect(psql(atOnce, firstPart.stdout)).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("already been applied"),
  });
});

test("an upgrade refuses a database that it was not printed for", async () => {
  const db = await untilTheEnd(createReleasedDatabase());
  const { stdout } = await print(["--from", "0.1.0"]);
  await db.sql("delete from weave.migrations where name like '0016%'");
  await expect(db.sql(stdout)).rejects.toThrow("printed for another state");
});

test.each([
  [["--print-sql", "--from", "0.0.7"], "The releases before this one are: 0.1.0"],
  [["--print-sql", "--scope", "acme"], "three names"],
  [["--scope", "acme/shop/live"], "only with --print-sql"],
])("weave migrate %j is refused", async (flags, message) => {
  expect(await runWeave(["migrate", ...flags])).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});
