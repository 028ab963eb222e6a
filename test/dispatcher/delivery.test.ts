import { createHmac, randomUUID } from "node:crypto";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import {
  connect,
  eventually,
  handleSecret,
  hang,
  startInstallation,
  startReceiver,
} from "../harness/index.ts";

let weave;
beforeAll(async () => {
  weave = await startInstallation();
});
afterAll(() => weave.stop());

async function setUp(handler?, overrides?) {
  const tenant = await weave.newTenant();
  const receiver = await startReceiver(handler);
  onTestFinished(receiver.stop);
  return { tenant, receiver, subscription: await tenant.subscribe(receiver, overrides) };
}

test("a run transition arrives in the envelope, signed, and is recorded", async () => {
  const { tenant, receiver, subscription } = await setUp(() => 202, { event_types: ["run.transition"] });
  const run = randomUUID();
  const { event_id } = await tenant.ok("POST", `${tenant.E}/runs/${run}/transitions`, {
    status: "running",
    sequence: 3,
  });

  const [delivery] = await tenant.until({ status: "delivered" });
  const [{ headers, text, url }] = receiver.requests;
  const { emitted_at } = JSON.parse(text).payload;
  expect(url).toBe("/hook");
  expect(text).toBe(
    `{"eventId":"${event_id}","payload":{"correlation_id":"${run}","emitted_at":"${emitted_at}","event_id":"${event_id}",` +
      `"payload":{"revision":null,"sequence":3,"status":"running"},"resource_id":"${run}",` +
      `"scope":{"environment_id":"${tenant.environment_id}","project_id":"${tenant.project_id}","tenant_id":"${tenant.tenant_id}"},` +
      `"type":"run.transition","version":"weave/integration/v1"}}`,
  );
  expect(headers).toMatchObject({
    "content-type": "application/json",
    authorization: `Bearer ${handleSecret}`,
    "idempotency-key": event_id,
    "x-weave-event-id": event_id,
    "x-weave-delivery-id": delivery.id,
    "x-weave-signature": createHmac("sha256", handleSecret)
      .update(`${headers["x-weave-timestamp"]}.${text}`)
      .digest("hex"),
  });
  expect(delivery).toMatchObject({
    event_id,
    subscription_id: subscription.id,
    code: "ACK",
    attempts: 1,
    attempt_limit: 3,
    next_attempt_at: null,
  });
  expect(await tenant.attempts(delivery)).toMatchObject([
    { generation: 1, outcome: "ACK", http_status: 202, provider_version: null },
  ]);
});

test("a rollback sends nothing, and a transaction that commits late is still delivered", async () => {
  const { tenant, receiver } = await setUp();
  const [abandoned, slow] = await Promise.all([connect(weave.db.url), connect(weave.db.url)]);
  await abandoned.query(`begin; select weave.emit('${tenant.scope}', 'order.abandoned', '1')`);
  await slow.query(`begin; select weave.emit('${tenant.scope}', 'order.slow', '2')`);
  await tenant.emit("order.quick");
  await receiver.received(1);
  await abandoned.query("rollback");
  await slow.query("commit");
  await Promise.all([abandoned.end(), slow.end()]);

  await tenant.until({ status: "delivered" }, 2);
  expect(await tenant.deliveries()).toHaveLength(2);
  expect(receiver.requests.map(({ text }) => JSON.parse(text).payload.type)).toEqual([
    "order.quick",
    "order.slow",
  ]);
});

test("a 302 is a failure and is not followed, and an unlisted 2xx is a failure too", async () => {
  const elsewhere = await startReceiver();
  onTestFinished(elsewhere.stop);
  const { tenant, receiver } = await setUp(
    (_, response) =>
      receiver.requests.length === 1 ? void response.writeHead(302, { location: elsewhere.url }).end() : 201,
    { retry: { delays_seconds: [0] } },
  );
  await tenant.emit();
  const [incident] = await tenant.until({ status: "incident" });
  expect(await tenant.attempts(incident)).toMatchObject([
    { outcome: "RECEIVER_FAILURE", http_status: 302 },
    { outcome: "RECEIVER_FAILURE", http_status: 201 },
  ]);
  expect(elsewhere.connections).toBe(0);
});

test("three attempts, 5 s and 30 s apart, end in an audited incident", async () => {
  const { tenant, receiver, subscription } = await setUp(() => 500);
  await tenant.emit();
  for (const [attempts, seconds] of [
    [1, 5],
    [2, 30],
  ]) {
    const delivery = await eventually(
      async () =>
        (await tenant.deliveries({ status: "retry" })).find((one) => one.attempts === attempts) ?? false,
    );
    const { finished_at } = (await tenant.attempts(delivery)).at(-1);
    expect(Date.parse(delivery.next_attempt_at) - Date.parse(finished_at)).toBe(seconds * 1000);
    await weave.db.sql("update weave.queue set due = now() where delivery_id = $1", [delivery.id]);
  }
  const [incident] = await tenant.until({ status: "incident" });
  expect(incident).toMatchObject({ code: "RECEIVER_FAILURE", attempts: 3, attempt_limit: 3 });
  expect(new Set(receiver.requests.map(({ text }) => text)).size).toBe(1);
  expect((await tenant.ok("GET", `${tenant.T}/audit?action=delivery.incident`)).items).toMatchObject([
    { resource_id: incident.id, principal_id: subscription.principal_id, actor: "outbox-dispatcher" },
  ]);
});

test("one tenant's hanging receiver does not delay another's", async () => {
  const stuck = await setUp(hang, { timeout_seconds: 30 });
  const healthy = await setUp();
  await stuck.tenant.emitMany(3_000);
  await stuck.receiver.received(1);
  await healthy.tenant.emitMany(50);
  await healthy.tenant.until({ status: "delivered" }, 50);
  // They all arrived while the first hanging sends still held their slots.
  expect(
    await weave.db.sql("select from weave.attempts where tenant_id = $1", [stuck.tenant.tenant_id]),
  ).toEqual([]);
  await stuck.tenant.ok("POST", `${stuck.tenant.E}/subscriptions/${stuck.subscription.id}/pause`);
});

test("two dispatchers send each event once", async () => {
  const second = await weave.startDispatcher();
  const { tenant, receiver } = await setUp();
  await tenant.emitMany(5_000);
  await eventually(
    async () =>
      (await weave.db.sql("select from weave.queue where tenant_id = $1", [tenant.tenant_id])).length === 0,
  );
  expect(receiver.requests).toHaveLength(5_000);
  expect(new Set(receiver.requests.map(({ headers }) => headers["x-weave-event-id"])).size).toBe(5_000);
  const bySecond = await second.metric('weave_attempts_total{outcome="ACK"}');
  expect(bySecond).toBeGreaterThan(0);
  expect(bySecond).toBeLessThan(5_000);
  expect(await second.stop()).toBe(0);
});
