import { migrate, thisRelease } from "@weave-outbox/store";
import { expect, onTestFinished, test } from "vitest";
import { testFolder } from "../deploy/programs.ts";
import { connect, createDatabase, eventually, runOnce, runWeave } from "../harness/index.ts";
import { openTransaction } from "../harness/scenario.ts";
import { dumpSchema } from "../harness/schema-dump.ts";
import { startPrivateServer } from "../harness/server.ts";
import { runDocumented } from "../operations/documented.ts";
import { installGate } from "./gate.ts";
import { readRecording } from "./recording.ts";
import { createReleasedDatabase } from "./released-database.ts";

const recording = readRecording();
const { migrations, steps } = await thisRelease();
const theSwitch = migrations.at(-1).name;
const emit = (more = "") => `select weave.emit('default/default/default', 'pending', '{}'${more}) as id`;

async function released() {
  const db = await createReleasedDatabase({ recording });
  onTestFinished(db.drop);
  return db;
}

async function session(db) {
  const client = await connect(db.url);
  onTestFinished(() => client.end());
  return client;
}

/** Every row, without the times and ids that an upgrade makes anew. */
async function contents(db) {
  const tables = await db.sql("select tablename from pg_tables where schemaname = 'weave' order by 1");
  const recordedUntil = Date.now() - 150_000;
  const found = {};
  for (const { tablename } of tables) {
    const rows = recording.named(await db.sql(`select t::text as row from weave.${tablename} t`));
    found[tablename] = rows
      .map(({ row }) =>
        row
          .replace(/[0-9a-f-]{36}/g, "id")
          .replace(/\d{4}-\d\d-\d\d [\d:.]+[+-][\d:]+/g, (time) =>
            Date.parse(time) > recordedUntil ? "now" : time,
          ),
      )
      .sort();
  }
  return found;
}

test("an upgraded schema equals a fresh one, with its privileges and policies", async () => {
  const [upgraded, fresh] = [await released(), await createDatabase()];
  onTestFinished(fresh.drop);
  await migrate(upgraded.url);
  expect(await dumpSchema(upgraded)).toContain("CREATE POLICY tenant ON weave.events");
  expect(await dumpSchema(upgraded)).toBe(await dumpSchema(fresh));
  expect(await migrate(upgraded.url)).toEqual({ applied: [] });
});

test("emits that are waiting inside the old function when the schema changes all commit", async () => {
  const db = await released();
  const holdAt = await installGate(db);
  const prepared = {
    name: "emit",
    text: "select weave.emit($1, $2, $3) as id",
    values: ["default/default/default", "pending", "{}"],
  };
  const byId = `select weave.emit('${recording.ids["<env 1>"]}', 'pending', '{}') as id`;
  const newCustomer = "select weave.emit('default/new/live', 'pending', '{}', create_scope => true) as id";
  const cases = [
    { during: emit() },
    { before: emit(), during: emit(", 'a-key', 'an-order'") },
    { before: prepared, during: prepared },
    { before: byId, during: byId },
    { during: byId },
    { before: emit(), during: newCustomer },
    { before: "begin isolation level repeatable read; select 1", during: emit() },
  ];
  await runOnce(db.adminUrl, `grant weave_emitter to ${db.name}`);
  const clients = await Promise.all(cases.map(() => session(db)));
  for (const [n, { before }] of cases.entries()) {
    await clients[n].query("set role weave_emitter");
    if (before) await clients[n].query(before);
  }

  const migrator = await holdAt(theSwitch);
  const emitting = Promise.all(cases.map(({ during }, n) => clients[n].query(during)));
  const waiters =
    "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
  await eventually(async () => (await db.sql(waiters)).length === cases.length);
  await migrator.open();
  const ids = (await emitting).map(({ rows }) => rows[0].id);
  await clients.at(-1).query("commit");
  expect(await migrator.exited, migrator.printed.stderr).toBe(0);

  // The same sessions go on, with whatever they have cached.
  for (const [n, { during }] of cases.entries()) await clients[n].query(during);
  const stored = await db.sql(
    `select (select count(*)::integer from weave.deliveries where event_id = e.id) as deliveries,
            (select count(*)::integer from weave.queue where event_id = e.id) as queued
     from unnest($1::uuid[]) with ordinality as wanted (id, n) join weave.events e using (id) order by n`,
    [ids],
  );
  expect(stored).toEqual(
    cases.map(({ during }) => (during === newCustomer ? 0 : 1)).map((n) => ({ deliveries: n, queued: n })),
  );
});

test("behind an application's open transaction, the upgrade waits and other emits go on", async () => {
  const db = await released();
  const slow = await openTransaction(db);
  await slow.query(emit());
  const reported = [];
  const upgrading = migrate(db.url, { report: (line) => reported.push(line) });
  await eventually(() => reported.some((line) => line.includes(`process ${slow.processID} `)));
  await db.sql(emit());
  await slow.query(emit());
  await slow.query("commit");
  expect((await upgrading).applied).toContain(theSwitch);
});

test("a migration killed at each step finishes when run again, and no long step holds up an emit", {
  timeout: 180_000,
}, async () => {
  const [db, undisturbed] = [await released(), await released()];
  const holdAt = await installGate(db);
  for (const { name, text } of [{ name: theSwitch, text: "" }, ...steps]) {
    const migrator = await holdAt(name);
    const tryEmits = () =>
      runOnce(
        db.url,
        "begin; set local lock_timeout = '5s'",
        emit(),
        "select weave.emit('default/new/live', 'pending', '{}', create_scope => true)",
        "rollback",
      );
    const isLong = /weave\.position|concurrently|validate constraint/.test(text);
    if (isLong) await expect(tryEmits(), name).resolves.toBeUndefined();
    migrator.child.kill("SIGKILL");
    await migrator.exited;
    await migrator.open();
    await tryEmits();
  }
  expect(await runWeave(["migrate"], { env: { WEAVE_DATABASE_URL: db.url } })).toMatchObject({ status: 0 });
  await migrate(undisturbed.url);
  await db.sql("drop function public.wait_at_gate cascade");
  expect(await dumpSchema(db)).toBe(await dumpSchema(undisturbed));
  expect(await contents(db)).toEqual(await contents(undisturbed));
});

test("the upgrade works under a publication of all tables, and says what its subscribers need", async () => {
  const db = await released();
  await runOnce(db.adminUrl, "create publication everything for all tables");
  const { status, stdout, stderr } = await runWeave(["migrate"], { env: { WEAVE_DATABASE_URL: db.url } });
  expect(status, stderr).toBe(0);
  expect(stdout).toMatch(/everything.*subscriber/);
  expect(stdout).toContain("--enable-row-security");
});

test("a backfill ends though the application emits during every batch", async () => {
  const db = await released();
  const migrator = await (await installGate(db))(steps[0].name);
  migrator.child.kill("SIGKILL");
  await migrator.open();
  await db.sql(`
    create function public.emit_meanwhile() returns trigger language plpgsql as $$
    begin
      if new.rows > 0 and (select count(*) from weave.events where type = 'meanwhile') > 200 then
        raise exception '% is chasing new rows', new.name;
      end if;
      -- The last tenant's rows come last in every key.
      perform weave.emit('tenant-0/default/default', 'meanwhile', '{}');
      return new;
    end $$;
    create trigger meanwhile before insert on weave.migration_positions
      for each row execute function public.emit_meanwhile()`);
  expect((await migrate(db.url)).applied).toEqual(steps.map(({ name }) => name));
});

test("a dump of the old release is restored without its roles, and upgraded by the new one", async () => {
  // From local binaries, so that pg_dump is of the server's version.
  const server = await startPrivateServer();
  onTestFinished(server.stop);
  const source = await createReleasedDatabase({ recording, serverUrl: server.url });
  const target = await createDatabase({ migrated: false, serverUrl: server.url });
  const folder = testFolder();
  await runDocumented("pg_dump", folder, source.url);
  await runDocumented("pg_restore", folder, target.url);
  await migrate(source.url);
  expect(await contents(target)).toEqual(await contents(source));
  // A restored check is spelled with fewer parentheses.
  const schemaOf = async (db) => (await dumpSchema(db)).replace(/[()]/g, "");
  expect(await schemaOf(target)).toBe(await schemaOf(source));
});

test("a process of the old release is told to stop, and its dispatcher can claim nothing", async () => {
  const db = await released();
  const check = "select name from weave.applied_migrations() as name";
  const claim = `
    select delivery_id, subscription_id, token, attempts, granted_attempts, last_outcome, give_up_in_ms, ordered,
           event_id, event_type, emitted_at_ms, resource_id, project_wide, data, bytes, report
    from weave.claim('{}', '{}', '{}', '{}', '{}', '{}', '30000', '5000')`;
  await runOnce(db.url, check, claim);
  await migrate(db.url);
  await expect(db.sql(check)).rejects.toThrow(/This is Weave Outbox 0\.1\.0.*Run the newer release/);
  await expect(db.sql(claim)).rejects.toThrow("does not exist");
});
