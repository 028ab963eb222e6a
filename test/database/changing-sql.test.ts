// What a later release can do to the schema, tried with made-up releases.
import { Database, migrate, schemaState, thisRelease } from "@weave-outbox/store";
import { expect, onTestFinished, test } from "vitest";
import { createDatabase, eventually, runWeave, startInstallation } from "../harness/index.ts";
import { openTransaction, someoneWaitsForALock } from "../harness/scenario.ts";
import { dumpSchema } from "../harness/schema-dump.ts";

const current = await thisRelease();
const withDefinition = (text) => ({
  ...current,
  definitions: [...current.definitions, { name: "extra.sql", text }],
  definitionsSha256: text,
});
const withStep = (text) => ({ ...current, steps: [...current.steps, { name: "9999_extra.sql", text }] });

async function database() {
  const db = await createDatabase();
  onTestFinished(db.drop);
  return db;
}

test("a definition is applied when it changes, and dropped when it is removed", async () => {
  const db = await database();
  const before = await dumpSchema(db);
  for (const [parameter, result] of [
    ["", 1],
    ["", 2],
    ["p integer default 0", 3],
  ]) {
    const release = withDefinition(`
      create or replace function weave.extra(${parameter}) returns integer language sql return ${result};
      create view weave.extras as select ${result} as n;`);
    expect(await migrate(db.url, { release })).toEqual({ applied: ["functions and views"] });
    expect(await db.sql("select weave.extra(), n from weave.extras")).toEqual([{ extra: result, n: result }]);
  }
  await migrate(db.url);
  expect(await dumpSchema(db)).toBe(before);
});

test("a privilege or policy that the release does not list is removed, and an altered release's policy replaced", async () => {
  const db = await database();
  const before = await dumpSchema(db);
  const api = `weave_api_${db.name}`;
  const privileges = current.privileges.map(({ name, text }) => ({
    name,
    text: text.replace("format('tenant_id = %s', v_tenant)", "'true'"),
  }));
  await migrate(db.url, { release: { ...current, privileges } });
  expect(await dumpSchema(db)).not.toBe(before);
  await db.sql(`
    grant delete on weave.events to ${api};
    grant update (name) on weave.tenants to ${api};
    grant execute on function weave.claim to weave_emitter, public;
    create policy everything on weave.events to ${api} using (true);
    alter table weave.tokens no force row level security`);
  await migrate(db.url);
  expect(await dumpSchema(db)).toBe(before);
});

test("with nothing to change, migrating waits for no open transaction", async () => {
  const db = await database();
  const application = await openTransaction(db);
  await application.query("lock weave.tenants, weave.queue in row exclusive mode");
  expect(await migrate(db.url)).toEqual({ applied: [] });
});

test("a step that fails goes on from its last batch, and the schema is behind until it ends", async () => {
  const db = await database();
  await db.sql(
    "create table public.done (n integer primary key); create table public.obstacle as select 3 as n",
  );
  const release = withStep(`
    do $$
    declare
      v_next integer := coalesce(nullif(current_setting('weave.position'), '')::integer, 0) + 1;
    begin
      insert into public.done values (v_next);
      assert v_next not in (select n from public.obstacle), 'in the way';
      perform set_config('weave.position', case when v_next < 5 then v_next::text else '' end, true);
    end $$`);
  await expect(migrate(db.url, { release })).rejects.toThrow("in the way");
  expect(await db.sql("select position from weave.migration_positions")).toEqual([{ position: "2" }]);

  await db.sql("delete from public.obstacle");
  const runs = await Promise.all([1, 2].map(() => migrate(db.url, { release })));
  expect(runs.flatMap(({ applied }) => applied)).toEqual(["9999_extra.sql"]);
  expect(await db.sql("select array_agg(n order by n) as all from public.done")).toEqual([
    { all: [1, 2, 3, 4, 5] },
  ]);

  const api = new Database({ url: db.url, role: "api" });
  onTestFinished(() => api.close());
  await db.sql("delete from weave.migrations where name = $1", [current.steps.at(-1).name]);
  expect(await schemaState(api)).toBe("behind");
});

test("an index build that was killed is built again, and says what it waits for", async () => {
  const db = await database();
  const release = withStep("create index concurrently extra on weave.events (type);");
  const application = await openTransaction(db);
  await application.query("lock weave.events in row exclusive mode");
  const lines = [];
  const killed = migrate(db.url, { release, report: (line) => lines.push(line) }).catch((error) => error);
  await someoneWaitsForALock(db);
  await eventually(() => lines.some((line) => line.includes("waits for every transaction")));
  await db.sql(
    "select pg_terminate_backend(pid) from pg_stat_progress_create_index where datname = current_database()",
  );
  expect(await killed).toBeInstanceOf(Error);
  const validity = () => db.sql("select indisvalid from pg_index where indexrelid = 'weave.extra'::regclass");
  expect(await validity()).toEqual([{ indisvalid: false }]);

  await application.query("commit");
  await migrate(db.url, { release });
  expect(await validity()).toEqual([{ indisvalid: true }]);
});

test("a process outlives an upgrade that serves it, and stops with a message at one that does not", async () => {
  const weave = await startInstallation();
  onTestFinished(weave.stop);
  const later = withDefinition(
    "create or replace function weave.extra() returns integer language sql return 1;",
  );
  await migrate(weave.db.url, { release: { ...later, version: "90.0.0" } });
  expect(await migrate(weave.db.url)).toEqual({ applied: [] });
  expect(await weave.db.sql("select weave.extra()")).toEqual([{ extra: 1 }]);
  await weave.startApi();
  expect((await fetch(`${weave.url}/health/ready`)).status).toBe(200);

  await migrate(weave.db.url, { release: { ...later, version: "100.0.0", oldestServed: "100.0.0" } });
  const message = "upgraded to 100.0.0 and needs 100.0.0 or later";
  for (const daemon of [weave.api, weave.dispatcher]) {
    expect(await daemon.exited).toBe(2);
    expect(daemon.output()).toContain(message);
  }
  for (const command of ["serve", "migrate"]) {
    const env = { ...weave.settings, WEAVE_PORT: "0", WEAVE_METRICS_PORT: "0" };
    expect(await runWeave([command], { env })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
  }
});
