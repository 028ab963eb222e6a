import { commitEvents, Database } from "@weave-outbox/store";
import { expect, onTestFinished, test } from "vitest";
import { connect, eventually, runOnce } from "../harness/index.ts";
import { sharedInstallation, testReceiver } from "../harness/scenario.ts";

const weave = sharedInstallation({ dispatcher: false });

function oneConnection(role) {
  const db = new Database({ url: weave.db.url, role, poolSize: 1 });
  onTestFinished(() => db.close());
  return db;
}

test("a call runs as the restricted role, with no tenant, whatever the database's defaults", async () => {
  const isolate = (how) => runOnce(weave.db.adminUrl, `alter database ${weave.db.name} ${how}`);
  await isolate("set default_transaction_isolation = 'serializable'");
  onTestFinished(() => isolate("reset default_transaction_isolation"));
  const db = oneConnection("api");
  const text = `select current_user as role, current_setting('transaction_isolation') as isolation,
                       (select count(*)::integer from weave.projects) as projects, 1 / $1::integer as one,
                       pg_backend_pid() as pid`;

  const [first] = await db.call("state", text, [1]);
  expect(first).toMatchObject({
    role: `weave_api_${weave.db.name}`,
    isolation: "read committed",
    projects: 0,
  });

  expect(await db.query("select from weave.projects", [], { tenantId: weave.tenant_id })).not.toEqual([]);
  await expect(db.call("state", text, [0])).rejects.toMatchObject({ code: "22012" });
  expect(await db.call("state", text, [1])).toEqual([first]);
  expect(await db.query("select name from pg_prepared_statements")).toEqual([{ name: "state" }]);
});

test("a call whose result an upgrade has changed works again at the next try", async () => {
  const db = oneConnection("owner");
  const call = () => db.call("shape", "select * from public.shape()", []);
  const define = (type) =>
    runOnce(
      weave.db.url,
      "drop function if exists public.shape",
      `create function public.shape() returns ${type} language sql return 1::${type}`,
    );
  await define("integer");
  expect(await call()).toEqual([{ shape: 1 }]);
  await define("text");
  await expect(call()).rejects.toMatchObject({ code: "0A000" });
  expect(await call()).toEqual([{ shape: "1" }]);
});

test("an HTTP emit wakes dispatchers, also while an application's open transaction is about to", async () => {
  const tenant = await weave.newTenant();
  await tenant.subscribeByUrl(await testReceiver());
  const [listener, application] = [await connect(weave.db.url), await connect(weave.db.url)];
  onTestFinished(() => Promise.all([listener.end(), application.end()]));
  const hints = [];
  listener.on("notification", ({ payload }) => hints.push(payload));
  await listener.query("listen weave_ready");
  const scope = { projectId: tenant.project_id, environmentId: tenant.environment_id };
  const commit = () =>
    commitEvents(oneConnection("api"), tenant.tenant_id, [{ scope, type: "a.b", data: "1" }]);

  expect((await commit()).unsentHints).toEqual([]);
  await eventually(() => hints.length === 1);
  expect(hints[0]).toContain(tenant.environment_id);

  await application.query("begin");
  await application.query("select weave.emit($1, 'a.b', '1')", [tenant.environment_id]);
  expect((await commit()).unsentHints).toEqual(hints);
  await tenant.emit();
  await eventually(() => hints.length === 2);
  expect(hints[1]).toBe(hints[0]);
});
