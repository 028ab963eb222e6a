import { readFile } from "node:fs/promises";
import { expect, onTestFinished, test } from "vitest";
import { connect, eventually, startWeave } from "../harness/index.ts";
import { sharedInstallation, testReceiver } from "../harness/scenario.ts";

const weave = sharedInstallation({ dispatcher: false });

const scrape = async (process) => (await fetch(`${process.metricsUrl}/metrics`)).text();
const reads = (sample, value) => eventually(async () => expect(await weave.api.metric(sample)).toBe(value));
const age = () => weave.api.metric("weave_oldest_due_age_seconds");

test("an API replica shows the backlog and its age, but not the age of what is held back", async () => {
  const receiver = await testReceiver(() => 204);
  const { name } = await weave.subscribeByUrl(receiver);
  await weave.emitMany(7);
  await reads("weave_backlog", 7);
  await reads("weave_dispatchers_alive", 0);
  await eventually(async () => (await age()) > 0.2);

  await weave.ok("POST", `${weave.E}/subscriptions/${name}/pause`);
  await reads('weave_destinations{state="paused"}', 1);
  expect(await age()).toBe(0);
  expect(await weave.api.metric("weave_backlog")).toBe(7);

  const resumedAt = Date.now();
  await weave.ok("POST", `${weave.E}/subscriptions/${name}/resume`);
  await reads('weave_destinations{state="paused"}', 0);
  expect(await age()).toBeLessThanOrEqual((Date.now() - resumedAt) / 1000);

  await weave.ok("POST", "/admin/dispatch/pause");
  await reads("weave_dispatch_paused", 1);
  expect(await age()).toBe(0);
  await weave.ok("POST", "/admin/dispatch/resume");

  const dispatcher = await weave.startDispatcher();
  await reads("weave_dispatchers_alive", 1);
  await reads("weave_backlog", 0);
  await dispatcher.stop();
  expect(await weave.db.sql("select * from weave.heartbeats")).toEqual([]);
  await reads("weave_dispatchers_alive", 0);
});

test("a dispatcher shows incidents and failing destinations, whose wait is not counted", async () => {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver(() => 500);
  await tenant.subscribeByUrl(receiver, { event_types: ["slow.*"] });
  await tenant.subscribeByUrl(receiver, { event_types: ["once.*"], retry: { delays_seconds: [] } });
  await tenant.emitMany(100, "slow.thing");
  await tenant.emitMany(2, "once.thing");
  const dispatcher = await weave.startDispatcher();
  await eventually(async () => {
    const text = await scrape(dispatcher);
    expect(text).toContain("\nweave_open_incidents 2\n");
    expect(text).toContain('\nweave_destinations{state="failing"} 1\n');
    expect(text).toContain('\nweave_destinations{state="breaker_open"} 1\n');
    expect(text).toContain("\nweave_backlog 100\n");
    expect(text).toContain("\nweave_oldest_due_age_seconds 0\n");
  });
  await dispatcher.stop();
});

test("a wait for a rate limit, or behind an ordering key, is not counted", async () => {
  const tenant = await weave.newTenant();
  const [paced, refusing] = [await testReceiver(), await testReceiver(() => 500)];
  await tenant.subscribeByUrl(paced, { rate_limit_per_second: 0.01 });
  await tenant.subscribeByUrl(refusing, { ordered: true, retry: { delays_seconds: [3600] } });
  for (const n of [1, 2, 3]) await tenant.emit("thing.happened", n, { ordering_key: "k" });
  const dispatcher = await weave.startDispatcher();
  await Promise.all([paced.received(), refusing.received()]);
  await reads("weave_backlog", 105);
  await reads("weave_oldest_due_age_seconds", 0);
  await dispatcher.stop();
});

test("a retry that falls due with no dispatcher running is counted from then", async () => {
  await weave.db.sql("update weave.dispatch_control set pauses = default");
  await weave.db.sql("update weave.queue set due = now() - interval '1 hour' where attempts > 0");
  await eventually(async () => expect(await age()).toBeCloseTo(3600, -2));
});

test("another role's open snapshot shows, and stops showing when it ends", async () => {
  const other = await connect(weave.db.adminUrl);
  await other.query("begin isolation level repeatable read; select 1");
  await eventually(async () => (await weave.api.metric("weave_oldest_snapshot_age_seconds")) > 0.5);
  await other.end();
  await eventually(async () => (await weave.api.metric("weave_oldest_snapshot_age_seconds")) < 0.5);
});

test("weave serve reports each documented metric once, and no other", async () => {
  const both = await startWeave("serve", weave.settings);
  onTestFinished(() => both.kill());
  const served = [...(await scrape(both)).matchAll(/^# TYPE (weave_(?!process|nodejs)\w+)/gm)];
  const page = await readFile(new URL("../../docs/metrics.md", import.meta.url), "utf8");
  const documented = new Set([...page.matchAll(/`(weave_\w+)[`{]/g)].map(([, name]) => name));
  expect(served.map(([, name]) => name).sort()).toEqual([...documented].sort());
  expect(await both.metric("weave_database_up")).toBe(1);
});

test("a large backlog is estimated closely", async () => {
  await weave.db.sql(`
    insert into weave.queue (tenant_id, environment_id, subscription_id, delivery_id, revision_id, event_id, due)
    select id, id, id, weave.time_ordered_id(), id, id, 'infinity'
    from gen_random_uuid() id, generate_series(1, 150000)`);
  await eventually(async () => expect((await weave.api.metric("weave_backlog")) / 150_100).toBeCloseTo(1, 1));
});
