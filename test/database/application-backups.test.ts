// The application's own pg_dump jobs and publications, in a database that it shares with Weave.
import { spawnSync } from "node:child_process";
import { Database } from "@weave-outbox/store";
import { afterAll, expect, test } from "vitest";
import { docSnippet } from "../harness/doc-snippet.ts";
import { eventually, runOnce, runWeave, startInstallation, startReceiver } from "../harness/index.ts";
import { addEnvironment } from "../harness/scenario.ts";
import { startPrivateServer, withClientPrograms } from "../harness/server.ts";

// From local binaries, so that pg_dump is of the server's version.
const server = await startPrivateServer();
const weave = await startInstallation({ serverUrl: server.url, dispatcher: false });
const receiver = await startReceiver();
const { db } = weave;
for (const tenant of [weave, await weave.newTenant()]) {
  await tenant.subscribeByUrl(receiver);
  await tenant.emit("order.paid", { secret: "in-the-dump" });
}
await runOnce(db.adminUrl, docSnippet("operations.md", "Your existing pg_dump job"));

afterAll(async () => {
  await Promise.all([weave.stop(), receiver.stop()]);
  await server.stop();
});

const urlOf = (username) => Object.assign(new URL(db.url), { username, password: "change-me" }).href;
const run = (command) => runWeave([command], { env: weave.settings });

function dump(url, ...flags) {
  const { status, stdout, stderr } = spawnSync("pg_dump", [...flags, url], {
    encoding: "utf8",
    env: withClientPrograms(),
  });
  return { status, stderr, rows: stdout.match(/^COPY .*?^\\\.$|^SELECT pg_catalog.setval.*?$/gms) };
}

test("a pg_read_all_data login's dump is as whole as a superuser's, or fails loudly", () => {
  const whole = dump(db.adminUrl);
  expect(whole.rows.join().match(/in-the-dump/g)).toHaveLength(2);
  expect(dump(urlOf("backup"), "--enable-row-security")).toEqual(whole);
  expect(dump(urlOf("backup"))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("row-level security"),
  });
});

test("the application's own login fails loudly, until it leaves Weave out", async () => {
  await runOnce(db.adminUrl, "create role shop login password 'change-me'");
  expect(dump(urlOf("shop"), "--enable-row-security")).toMatchObject({ status: 1 });
  expect(dump(urlOf("shop"), "--exclude-schema=weave")).toMatchObject({ status: 0 });
});

test("a daemon whose login may read all data is still confined to one tenant", async () => {
  await runOnce(db.adminUrl, `grant pg_read_all_data to ${db.name}`);
  const api = new Database({ url: db.url, role: "api" });
  const seen = await api.query("select tenant_id from weave.events", [], { tenantId: weave.tenant_id });
  await api.close();
  expect(seen).toEqual([{ tenant_id: weave.tenant_id }]);
});

test("doctor says what a dump needs, and names a login whose dump would be empty", async () => {
  await runOnce(
    db.adminUrl,
    "create role reader login; grant select on all tables in schema weave to reader",
  );
  const { stdout } = await run("doctor");
  expect(stdout).toMatch(/^ok +backups .*--enable-row-security.*pg_read_all_data.*--exclude-schema=weave/m);
  expect(stdout).toMatch(/^warn +backups .* from reader, whose dump would be empty/m);
});

test("every table has a replica identity", async () => {
  const tables = await db.sql(`
    select relname as name, relreplident = 'f' or exists (
      select from pg_index
      where indrelid = c.oid and case relreplident when 'd' then indisprimary when 'i' then indisreplident end
    ) as identified
    from pg_class c
    where relnamespace = 'weave'::regnamespace and relkind in ('r', 'p')`);
  expect(tables.map(({ name }) => name)).toContain("purges");
  expect(tables.filter(({ identified }) => !identified)).toEqual([]);
});

test("under a publication of all tables a deleted customer is purged, and a purge that fails is counted", async () => {
  await runOnce(db.adminUrl, "create publication everything for all tables");
  const customer = await addEnvironment(weave, "live", "customer");
  await customer.subscribeByUrl(receiver);
  await customer.emit();
  await weave.ok("DELETE", customer.P);

  await db.sql("alter table weave.events replica identity nothing");
  const dispatcher = await weave.startDispatcher();
  await eventually(
    async () => (await dispatcher.metric('weave_housekeeping_failures_total{task="purge"}')) > 0,
  );
  await db.sql("alter table weave.events replica identity default");
  await eventually(() => dispatcher.output().includes("purged a deleted scope"));
  expect(await db.sql("select from weave.events where project_id = $1", [customer.project_id])).toEqual([]);
  expect((await run("doctor")).stdout).toMatch(/^ok +replication +Publication everything/m);
});
