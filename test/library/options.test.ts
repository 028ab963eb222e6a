import { randomBytes } from "node:crypto";
import { Writable } from "node:stream";
import { loadSettings, settingsFromOptions } from "@weave-outbox/runtime";
import { migrate, startWeave } from "@weave-outbox/server";
import { pino } from "pino";
import { Counter, Registry } from "prom-client";
import { expect, onTestFinished, test } from "vitest";
import { createDatabase, eventually } from "../harness/index.ts";
import { testReceiver } from "../harness/scenario.ts";
import { keepingLogger, scope, sharedDatabase } from "./fixtures.ts";

const db = sharedDatabase();
const newKey = () => randomBytes(32).toString("base64");

test("options of each native type give the settings that their variables give", () => {
  const keys = [newKey(), newKey()];
  const secretGrants = [
    { scope: "a/b/c", handle: "h", provider: "env", locator: "WEAVE_CONNECTION_SECRET_H" },
  ];
  expect(
    settingsFromOptions({
      databaseUrl: db.url,
      masterKey: keys,
      schedulerEnabled: false,
      retentionDays: 0.5,
      dispatchMaxInFlight: 7,
      dnsServers: ["127.0.0.1:5353"],
      secretGrants,
      publicUrl: undefined,
    }),
  ).toEqual(
    loadSettings({
      WEAVE_DATABASE_URL: db.url,
      WEAVE_MASTER_KEY: keys.join(),
      WEAVE_SCHEDULER_ENABLED: "false",
      WEAVE_RETENTION_DAYS: "0.5",
      WEAVE_DISPATCH_MAX_IN_FLIGHT: "7",
      WEAVE_DNS_SERVERS: '["127.0.0.1:5353"]',
      WEAVE_SECRET_GRANTS: JSON.stringify(secretGrants),
    }),
  );
});

test.each([
  [{ databaseURL: "x" }, "databaseURL: there is no such option. Did you mean databaseUrl?"],
  [{ WEAVE_LOG_LEVEL: "info" }, "Did you mean logLevel?"],
  [{ basepath: "/x" }, "Did you mean basePath?"],
  [{ databaseUrl: undefined }, "databaseUrl: is required"],
  [{ masterKey: "hunter2" }, "masterKey[0]: must be 32 bytes"],
  [{ masterKey: Buffer.from("hunter2") }, "masterKey: must be a single string"],
  [{ dispatchLeaseMs: 1000 }, "dispatchLeaseMs: 1000 must be more than dispatchAttemptMs"],
  [{ dispatchPollMs: 1.5 }, "dispatchPollMs: must be a whole number"],
  [{ urlPrivateNetworks: "10.0.0.0/8" }, "urlPrivateNetworks: must be an array"],
  [{ basePath: "webhooks" }, "basePath: must have a path such as /webhooks"],
  [{ basePath: '/a"><script>' }, "basePath: must have a path"],
  [{ basePath: "/a", publicUrl: "https://example.com/b" }, "publicUrl: its path is not basePath"],
  [{ scope: "acme" }, "scope: must be the names of"],
  [{ scope: "acne/shop/live" }, 'scope: there is no tenant named "acne"'],
  [{ logger: { log() {} } }, "logger: must have the methods"],
])("%j is refused", async (options, message) => {
  const error = await startWeave(db.options(options)).catch((error) => error);
  expect(error.message).toContain(message);
  expect(error.stack).not.toContain("hunter2");
});

test("faults that are found later name options too", async () => {
  const { client } = await db.start({ urlPrivateNetworks: [] });
  await expect(
    client.saveSubscription({ name: "a", url: "http://127.0.0.1:9/", event_types: ["a.b"] }),
  ).rejects.toThrow("urlPrivateNetworks");
  await (await db.start()).client.saveSubscription({
    name: "a",
    url: "http://127.0.0.1:9/",
    event_types: ["a.b"],
  });
  await expect(db.start({ masterKey: newKey() })).rejects.toThrow(/^masterKey /);
});

test("migrate may run several times at once, and startWeave asks for it", async () => {
  const empty = await createDatabase({ migrated: false });
  onTestFinished(() => empty.drop());
  await expect(startWeave({ databaseUrl: empty.url })).rejects.toThrow("migrate");
  await Promise.all([1, 2, 3].map(() => migrate({ databaseUrl: empty.url, scope })));
  expect(await migrate({ databaseUrl: empty.url, scope })).toEqual({ applied: [] });
  expect(await empty.sql("select name from weave.environments")).toEqual([{ name: "live" }]);
});

test("pino and a console-like logger each get their own order of arguments, and no query's parameters", async () => {
  const written = [];
  const stream = new Writable({ write: (line, _, done) => written.push(JSON.parse(line)) && done() });
  const consoleLike = keepingLogger();
  const instances = [
    await db.start({ logLevel: "debug", logger: pino({ level: "debug" }, stream), schedulerEnabled: false }),
    await db.start({ logLevel: "warn", logger: consoleLike, schedulerEnabled: false }),
  ];
  await db.sql(
    "alter table weave.principals add constraint refuses check (name <> 'private-name') not valid",
  );
  for (const { client } of instances)
    await expect(client.createPrincipal({ name: "private-name" })).rejects.toMatchObject({ status: 500 });

  const err = expect.objectContaining({ code: "23514" });
  expect(written).toContainEqual(expect.objectContaining({ level: 50, msg: "request failed", err }));
  expect(written).toContainEqual(expect.objectContaining({ level: 20, operation: "createPrincipal" }));
  expect(consoleLike.lines).toEqual([["error", "request failed", { err, request_id: expect.any(String) }]]);
  expect(JSON.stringify([written, consoleLike.lines])).not.toContain("private-name");
});

test("metrics join the application's registry for as long as Weave runs", async () => {
  const registry = new Registry();
  new Counter({ name: "orders_total", help: "The application's own.", registers: [registry] });
  const weave = await db.start({ registry });
  await weave.client.emitEvent({ type: "counted.once", data: 1 });
  expect(await registry.metrics()).toMatch(/^weave_events_accepted_total 1$.*^weave_send_slots 1024$/ms);
  await expect(db.start({ registry })).rejects.toThrow("a registry of its own");
  expect(await registry.metrics()).toContain("weave_database_up 1");
  await weave.stop();
  expect(registry.getMetricsAsArray().map(({ name }) => name)).toEqual(["orders_total"]);
  await db.start({ registry });
});

test("it opens only the ports that it is given", async () => {
  expect(await db.start()).toMatchObject({ url: undefined, metricsUrl: undefined });
  const { url, metricsUrl, client } = await db.start({ port: 0, metricsPort: 0 });
  expect(await (await fetch(metricsUrl)).text()).toContain("weave_backlog");
  const link = await client.createPortalLink({ event_types: ["a.b"] });
  expect(link.url.startsWith(`${url}/console/`)).toBe(true);
  expect((await fetch(link.url)).status).toBe(200);
});

test("a replica with no dispatcher sends nothing, and another sends for it", async () => {
  const [web, receiver] = [await db.start({ schedulerEnabled: false }), await testReceiver()];
  await web.client.saveSubscription({ name: "later", url: receiver.url, event_types: ["sent.later"] });
  await web.client.emitEvent({ type: "sent.later", data: 1 });
  const dispatchers =
    "select from pg_stat_activity where application_name = 'weave-dispatcher' and datname = current_database()";
  await eventually(async () => (await db.sql(dispatchers)).length === 0);
  expect(receiver.requests).toEqual([]);
  await db.start();
  await receiver.received();
});
