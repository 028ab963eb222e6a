import { expect, onTestFinished, test } from "vitest";
import { eventually, runWeave, startWeave } from "../harness/index.ts";
import { startProxy } from "../harness/proxy.ts";
import { openTransaction, sharedInstallation, testReceiver } from "../harness/scenario.ts";
import { untilBlockedBy } from "./fixtures.ts";

const weave = sharedInstallation({ dispatcher: false, env: { WEAVE_DISPATCH_POLL_MS: "100" } });

async function start(command, env = {}) {
  const started = await startWeave(command, { ...weave.settings, ...env });
  onTestFinished(() => started.kill());
  return started;
}

async function startLink() {
  const { hostname, port } = new URL(weave.db.url);
  const proxy = await startProxy(() => ({ host: hostname, port: Number(port || 5432) }));
  onTestFinished(proxy.stop);
  return { ...proxy, url: proxy.route(weave.db.url) };
}

const health = (origins, kind) =>
  Promise.all(origins.map(async (origin) => (await fetch(`${origin}/health/${kind}`)).status));

const emitThrough = (api, tenant, more = {}) =>
  fetch(`${api.url}${tenant.E}/events`, {
    method: "POST",
    headers: { authorization: `Bearer ${tenant.token}` },
    body: JSON.stringify({ type: "thing.happened", data: 1, ...more }),
  });

test.each(["cut", "stall"])(
  "when the database link fails (%s), processes stay live, report it and recover",
  async (fault) => {
    const [tenant, link, receiver] = await Promise.all([weave.newTenant(), startLink(), testReceiver()]);
    await tenant.subscribeByUrl(receiver);
    const env = { WEAVE_DATABASE_URL: link.url };
    const [api, dispatcher] = await Promise.all([start("api", env), start("dispatcher", env)]);
    const origins = [api.url, api.metricsUrl, dispatcher.metricsUrl];
    expect(await health(origins, "ready")).toEqual([200, 200, 200]);

    link[fault]();
    await tenant.emitMany(1);
    const showsOutage = ({ metricsUrl }) =>
      eventually(async () => {
        const text = await (await fetch(`${metricsUrl}/metrics`)).text();
        expect(text).toContain("\nweave_database_up 0\n");
        expect(text).toMatch(/^weave_db_pool_connections\{state="idle"\} \d+$/m);
        expect(text).not.toMatch(/^weave_(backlog|dispatchers_alive|destinations)\b/m);
      });
    await Promise.all([
      eventually(async () => expect(await health(origins, "ready")).toEqual([503, 503, 503])),
      showsOutage(api),
      showsOutage(dispatcher),
    ]);
    expect(await health(origins, "live")).toEqual([200, 200, 200]);
    if (fault === "cut")
      expect(await (await emitThrough(api, tenant)).json()).toMatchObject({
        status: 503,
        code: "WV-UNAVAILABLE",
      });

    link.mend();
    await eventually(async () => expect(await health(origins, "ready")).toEqual([200, 200, 200]));
    await eventually(async () => (await api.metric("weave_database_up")) === 1);
    expect((await emitThrough(api, tenant)).status).toBe(202);
    await tenant.until({ status: "delivered" }, 2);
    expect(api.output() + dispatcher.output()).not.toContain(new URL(link.url).password);
  },
);

test("a newer migration leaves replicas ready, and a missing one does not", async () => {
  await weave.db.sql("insert into weave.migrations values ('9999_from_the_next_release.sql', '')");
  const serve = await start("serve");
  const origins = [weave.url, weave.api.metricsUrl, serve.url, serve.metricsUrl];
  expect(await health(origins, "ready")).toEqual([200, 200, 200, 200]);
  expect(await runWeave(["migrate"], { env: weave.settings })).toMatchObject({ status: 0 });

  await weave.db.sql("update weave.migrations set name = 'x' || name where name like '0017%'");
  onTestFinished(() => weave.db.sql("update weave.migrations set name = ltrim(name, 'x')"));
  expect(await health(origins, "ready")).toEqual([503, 503, 503, 503]);
  expect(
    await runWeave(["dispatcher"], { env: { ...weave.settings, WEAVE_METRICS_PORT: "0" } }),
  ).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("weave migrate"),
  });
});

/** An API replica that has had SIGTERM while one emit waits for another transaction's idempotency key. */
async function drainingApi() {
  const [tenant, api] = await Promise.all([weave.newTenant(), start("api")]);
  const holder = await openTransaction(weave.db);
  await holder.query("select weave.emit($1, 'thing.happened', '1', 'held')", [tenant.scope]);
  const answer = emitThrough(api, tenant, { idempotency_key: "held" }).catch(() => "cut off");
  await untilBlockedBy(weave.db, holder);
  api.signal("SIGTERM");
  await eventually(() => api.output().includes('"stopping"'));
  return { tenant, api, holder, answer };
}

test("on SIGTERM the API turns unready, finishes the request in hand and exits", async () => {
  const { tenant, api, holder, answer } = await drainingApi();
  expect(await health([api.metricsUrl], "ready")).toEqual([503]);
  await holder.query("rollback");
  const { id } = await (await answer).json();
  expect(await api.exited).toBe(0);
  expect(await tenant.ok("GET", `${tenant.E}/events/${id}`)).toMatchObject({ idempotency_key: "held" });
});

test("a second signal cuts the request off", async () => {
  const { api, answer } = await drainingApi();
  api.signal("SIGTERM");
  expect(await answer).toBe("cut off");
  expect(await api.exited).toBe(0);
});

test("the API exits on SIGTERM while the database is silent", async () => {
  const link = await startLink();
  const api = await start("api", { WEAVE_DATABASE_URL: link.url });
  link.stall();
  expect(await health([api.url], "ready")).toEqual([503]);
  expect(await api.stop()).toBe(0);
});

test("a migration that waits behind a long transaction lets emits pass, and then finishes", async () => {
  const tenant = await weave.newTenant();
  // Putting this back takes the same lock on the table as altering it would.
  await weave.db.sql("drop policy tenant on weave.events");
  const long = await openTransaction(weave.db);
  await long.query("select weave.emit($1, 'long', '1')", [tenant.scope]);
  const migration = runWeave(["migrate"], { env: weave.settings });
  await untilBlockedBy(weave.db, long);

  await tenant.emitMany(1);
  await long.query("commit");
  expect(await migration).toMatchObject({ status: 0 });
  expect((await tenant.ok("GET", `${tenant.E}/events`)).items).toHaveLength(2);
});
