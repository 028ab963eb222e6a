import { randomUUID } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { eventually, runWeave } from "../harness/index.ts";
import { noRetries, openTransaction, sharedInstallation, testReceiver } from "../harness/scenario.ts";
import { rowsOf, untilBlockedBy } from "./fixtures.ts";

const weave = sharedInstallation();

const oneBatch = "select * from weave.expire_events(30, $1)";

/** Emits events as if forty days ago, and answers their ids. */
async function emitLongAgo(tenant, type, count = 1, key = null, orderingKey = null) {
  const rows = await weave.db.sql(
    `select e.id
     from generate_series(1, $5) n, weave.append_events(
       $1, array[$2::uuid], array[$3::uuid], array[$4], array[n::text], array[$6], array[$7],
       p_ids => array[weave.time_ordered_id(now() - interval '40 days')]
     ) e`,
    [tenant.tenant_id, tenant.project_id, tenant.environment_id, type, count, key, orderingKey],
  );
  return rows.map(({ id }) => id);
}

const makePassDue = () => weave.db.sql("update weave.retention_pass set finished_at = '-infinity'");

async function runPass(batchSize = 100) {
  await makePassDue();
  for (;;) {
    const [{ totals }] = await weave.db.sql(oneBatch, [batchSize]);
    if (totals) return totals;
  }
}

const eventsOf = async (tenant) =>
  (
    await weave.db.sql("select id from weave.events where tenant_id = $1 order by id", [tenant.tenant_id])
  ).map(({ id }) => id);

test("two replicas remove old history between them, keep what is still needed, and report both", async () => {
  const tenant = await weave.newTenant();
  const [good, bad] = [await testReceiver(), await testReceiver(() => 500)];
  await tenant.subscribeByUrl(good);
  await tenant.subscribeByUrl(bad, { event_types: ["failing"], ...noRetries });
  const paused = await tenant.subscribeByUrl(good, { event_types: ["waiting"] });
  await tenant.ok("POST", `${tenant.E}/subscriptions/${paused.name}/pause`);

  const [pending] = await emitLongAgo(tenant, "waiting");
  const [open, closed] = await emitLongAgo(tenant, "failing", 2);
  await emitLongAgo(tenant, "fine", 1200);
  const recent = await tenant.emit();
  await eventually(async () => (await rowsOf(weave.db, "tenant_id", tenant.tenant_id)).queue === 1);
  await tenant.ok("POST", `${tenant.E}/deliveries/close`, { event_id: closed });
  // The dispatcher that has been running has no WEAVE_RETENTION_DAYS.
  expect(await eventsOf(tenant)).toHaveLength(1204);

  const replicas = await Promise.all([1, 2].map(() => weave.startDispatcher({ WEAVE_RETENTION_DAYS: "30" })));
  onTestFinished(() => Promise.all(replicas.map((replica) => replica.stop())));
  const reports = () => replicas.flatMap((replica) => replica.output().match(/.*finished a pass.*/g) ?? []);
  await eventually(() => reports().length > 0);
  expect(reports().map((line) => JSON.parse(line))).toMatchObject([
    { events: 1201, deliveries: 1202, attempts: 1202, skipped: 2 },
  ]);
  const sample = 'weave_housekeeping_removed_total{task="retention",record="events"}';
  expect((await replicas[0].metric(sample)) + (await replicas[1].metric(sample))).toBe(1201);
  expect(await eventsOf(tenant)).toEqual([pending, open, recent.id]);
  expect(await rowsOf(weave.db, "tenant_id", tenant.tenant_id)).toMatchObject({
    deliveries: 5,
    attempts: 4,
    incidents: 1,
  });

  await tenant.ok("POST", `${tenant.E}/subscriptions/${paused.name}/resume`);
  await tenant.until({ event_id: pending, status: "delivered" }, 2);
  await tenant.ok("POST", `${tenant.E}/deliveries/close`, {});
  // Batches of one, so that the pass has to step from event to event.
  expect(await runPass(1)).toEqual({ events: 2, deliveries: 4, attempts: 4, skipped: 0 });
});

test.each(["is still gone", "is then disabled"])(
  "a subscription that returned 410 and %s holds nothing back",
  async (how) => {
    const tenant = await weave.newTenant();
    const { name } = await tenant.subscribeByUrl(await testReceiver(() => 410), noRetries);
    await emitLongAgo(tenant, "old");
    await tenant.until({ status: "incident" });
    await emitLongAgo(tenant, "old", 1_000);
    const recent = await tenant.emit();
    if (how === "is then disabled") await tenant.ok("POST", `${tenant.E}/subscriptions/${name}/disable`);

    expect(await runPass(500)).toMatchObject({ events: 1_001, skipped: 0 });
    expect(await eventsOf(tenant)).toEqual([recent.id]);
    const { queue = 0, incidents = 0 } = await rowsOf(weave.db, "tenant_id", tenant.tenant_id);
    expect(queue + incidents).toBe(1);
  },
);

test("a disabled subscription on a reviewed connection keeps what it is still sending, and not its incidents", async () => {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver(() => 500);
  await tenant.subscribe(receiver, { name: "ledger", ordered: true, ...noRetries });
  const [head] = await emitLongAgo(tenant, "old", 1, null, "k");
  await tenant.until({ status: "incident" });
  await tenant.subscribe(receiver, { name: "ledger", ordered: true, retry: { delays_seconds: [3_600] } });
  const [follower] = await emitLongAgo(tenant, "old", 1, null, "k");
  await eventually(async () => (await tenant.deliveries({ event_id: follower }))[0].blocked_by !== null);
  await runPass();
  expect(await eventsOf(tenant)).toEqual([head, follower]);

  await tenant.ok("POST", `${tenant.E}/subscriptions/ledger/disable`);
  await runPass();
  await tenant.until({ event_id: follower, status: "retry" });
  await runPass();
  expect(await eventsOf(tenant)).toEqual([follower]);

  await tenant.ok("POST", `${tenant.E}/subscriptions/ledger/pause`);
  await runPass();
  expect(await eventsOf(tenant)).toEqual([]);
});

test("a replica gives way while another's batch is running", async () => {
  await makePassDue();
  const first = await openTransaction(weave.db);
  expect((await first.query(oneBatch, [100])).rows).toHaveLength(1);
  expect(await weave.db.sql(oneBatch, [100])).toEqual([]);
});

test("an old built-in event goes, and replaying its change still adds nothing", async () => {
  const tenant = await weave.newTenant();
  await tenant.subscribe(await testReceiver(), { event_types: ["run.transition"] });
  const record = (sequence) =>
    tenant.ok("POST", `${tenant.E}/runs/${run}/transitions`, { status: "running", sequence });
  const run = randomUUID();
  const [old, recent] = [await record(1), await record(2)];
  await tenant.until({ status: "delivered" }, 2);
  await weave.db.sql("update weave.events set emitted_at = now() - interval '31 days' where id = $1", [
    old.event_id,
  ]);

  expect(await runPass()).toMatchObject({ events: 1 });
  expect(await record(1)).toEqual(old);
  expect(await eventsOf(tenant)).toEqual([recent.event_id]);
  expect(await tenant.deliveries()).toHaveLength(1);
});

/** An old event whose one delivery is finished, and ready for this remedy. */
async function finishedLongAgo(remedy) {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver(() => (remedy === "retry_incidents" ? 500 : 204));
  const { name } = await tenant.subscribeByUrl(receiver, noRetries);
  const [event] = await emitLongAgo(tenant, "old");
  const [delivery] = await tenant.until({ status: remedy === "retry_incidents" ? "incident" : "delivered" });
  await tenant.ok("POST", `${tenant.E}/deliveries/close`, {});
  await tenant.subscribeByUrl(receiver, { name, ...noRetries });
  receiver.handler = () => 204;
  const flow = (verb) => tenant.ok("POST", `${tenant.E}/subscriptions/${name}/${verb}`);
  await flow("pause");
  const apply = [`select * from weave.${remedy}($1, $2)`, [tenant.tenant_id, [delivery.id]]];
  return { tenant, receiver, event, apply, resume: () => flow("resume") };
}

const remedies = ["retry_incidents", "resend_deliveries", "resend_in_order"];

test.each(remedies)("%s that is under way keeps its event", async (remedy) => {
  const { tenant, receiver, event, apply, resume } = await finishedLongAgo(remedy);
  const operator = await openTransaction(weave.db);
  expect((await operator.query(...apply)).rowCount).toBe(1);
  const pass = runPass();
  await untilBlockedBy(weave.db, operator);
  await operator.query("commit");
  expect(await pass).toMatchObject({ events: 0, skipped: 1 });

  await resume();
  expect((await receiver.received(2))[1].headers["webhook-id"]).toBe(event);
  await eventually(async () => !(await rowsOf(weave.db, "tenant_id", tenant.tenant_id)).queue);
  expect(await runPass()).toMatchObject({ events: 1, skipped: 0 });
});

test.each(remedies)("%s that comes second queues nothing", async (remedy) => {
  const { tenant, apply } = await finishedLongAgo(remedy);
  await makePassDue();
  const retention = await openTransaction(weave.db);
  expect((await retention.query(oneBatch, [100])).rows[0].removed.events).toBe(1);
  const applied = weave.db.sql(...apply);
  await untilBlockedBy(weave.db, retention);
  await retention.query("commit");
  expect(await applied).toEqual([]);
  expect(await rowsOf(weave.db, "tenant_id", tenant.tenant_id)).not.toHaveProperty("queue");
});

test("a backfill that is under way keeps its event", async () => {
  const tenant = await weave.newTenant();
  const [event] = await emitLongAgo(tenant, "old");
  const { name, destination_id } = await tenant.subscribeByUrl(await testReceiver());
  await tenant.ok("POST", `${tenant.E}/subscriptions/${name}/pause`);
  const operator = await openTransaction(weave.db);
  await operator.query("select weave.add_deliveries($1, $2, $3, $4, '{}')", [
    tenant.tenant_id,
    tenant.environment_id,
    destination_id,
    [event],
  ]);
  const pass = runPass();
  await untilBlockedBy(weave.db, operator);
  await operator.query("commit");
  await pass;
  expect(await eventsOf(tenant)).toEqual([event]);

  await tenant.ok("POST", `${tenant.E}/deliveries/close`, { include_waiting: true });
  expect(await runPass()).toMatchObject({ events: 1, skipped: 0 });
});

test("an emit commits when retention takes away the event that held its idempotency key", async () => {
  const tenant = await weave.newTenant();
  const [old] = await emitLongAgo(tenant, "old", 1, "expiring");
  // The second key holds the statement open after it has met the first.
  const holder = await openTransaction(weave.db);
  await holder.query("select weave.emit($1, 'old', '1', 'held')", [tenant.scope]);
  const emitted = weave.db.sql(
    "select id from weave.append_events($1, array[$2, $2]::uuid[], array[$3, $3]::uuid[], '{old,old}', '{1,1}', '{expiring,held}')",
    [tenant.tenant_id, tenant.project_id, tenant.environment_id],
  );
  await untilBlockedBy(weave.db, holder);
  expect(await runPass()).toMatchObject({ events: 1 });
  await holder.query("commit");
  const ids = (await emitted).map(({ id }) => id);
  expect(ids).not.toContain(old);
  expect(await eventsOf(tenant)).toEqual(ids.sort());
});

test("emits commit when housekeeping has not run for a month, and while it catches up", async () => {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver();
  await tenant.subscribeByUrl(receiver);
  await emitLongAgo(tenant, "old", 50);
  await tenant.until({ status: "delivered" }, 50);
  await weave.db.sql("update weave.retention_pass set finished_at = now() - interval '1 month'");
  await tenant.emit();

  const retention = await openTransaction(weave.db);
  expect((await retention.query(oneBatch, [100])).rows[0].removed.events).toBe(50);
  await tenant.emit();
  await tenant.emitMany(1);
  await retention.query("commit");
  await tenant.until({ status: "delivered" }, 3);
});

test.each(["0", "-1", "a week"])("WEAVE_RETENTION_DAYS=%s is refused", async (value) => {
  const env = { ...weave.settings, WEAVE_RETENTION_DAYS: value };
  expect(await runWeave(["dispatcher"], { env })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/WEAVE_RETENTION_DAYS: .* leave it unset/),
  });
});
