import { randomBytes, randomUUID } from "node:crypto";
import { emit } from "@weave-outbox/emit";
import { migrate } from "@weave-outbox/server";
import { assertEmitted, startReceiver, startTestWeave } from "@weave-outbox/testing";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { createLogin } from "../emit/login.ts";
import { createDatabase, eventually } from "../harness/index.ts";
import { openTransaction, testReceiver } from "../harness/scenario.ts";

const db = await createDatabase({ migrated: false });
await migrate({ databaseUrl: db.url, scope: "shop/main/live" });
const login = await createLogin(db.adminUrl, [`weave_api_${db.name}`, `weave_dispatcher_${db.name}`]);
const options = {
  databaseUrl: login.url,
  masterKey: randomBytes(32).toString("base64"),
  scope: "shop/main/live",
};
const weave = await startTestWeave(options);

afterAll(async () => {
  await weave.stop();
  await login.drop();
  await db.drop();
});

/** A receiver that is subscribed in a project of its own. */
async function customer(settings = {}) {
  const client = weave.client.with({ project: randomUUID() });
  await client.emitEvent({ type: "first", data: {}, create_scope: true });
  const receiver = await startReceiver();
  onTestFinished(receiver.stop);
  const { id } = await receiver.subscribe(client, settings);
  return {
    client,
    receiver,
    id,
    send: (count = 1, more = {}) =>
      client.emitEvents({
        events: Array.from({ length: count }, (_, n) => ({ type: "a.b", data: n, ...more })),
      }),
    statuses: async () => (await client.listDeliveries()).items.map(({ status }) => status).reverse(),
  };
}

test("committedDuring returns what committed meanwhile in any project, and nothing else", async () => {
  const [kept, undone] = [await openTransaction(db), await openTransaction(db)];
  await weave.client.emitEvent({ type: "before", data: {} });
  let id;
  const events = await weave.committedDuring(async () => {
    const labels = { idempotencyKey: "once", orderingKey: "line", tags: ["t"] };
    id = await emit(kept, { scope: "shop/new/live", type: "kept", data: [1], createScope: true, ...labels });
    await emit(undone, { scope: options.scope, type: "undone", data: {} });
    await Promise.all([kept.query("commit"), undone.query("rollback")]);
    await weave.client.emitEvents({
      events: Array.from({ length: 120 }, (_, data) => ({ type: "n", data })),
    });
  });
  expect(events[0]).toEqual({
    id,
    scope: "shop/new/live",
    type: "kept",
    data: [1],
    idempotencyKey: "once",
    orderingKey: "line",
    tags: ["t"],
  });
  expect(events.slice(1).map(({ data }) => data)).toEqual([...Array(120).keys()]);
  expect(await weave.committedDuring(() => {})).toEqual([]);
  await expect(weave.committedDuring(Promise.resolve())).rejects.toThrow("takes a function");
});

test("deliverDue returns when every delivery is recorded, even for two callers at once", async () => {
  const { receiver, send, statuses } = await customer({ ordered: true });
  await send(20, { ordering_key: "one" });
  await send(20);
  await Promise.race([weave.deliverDue(), weave.deliverDue()]);
  expect(receiver.events).toHaveLength(40);
  expect(await statuses()).toEqual(Array(40).fill("delivered"));
});

test.each([{ format: "cloudevents" }, { format: "weave" }, { envelope: false }, { signing: "ed25519" }])(
  "the receiver verifies a subscription with %o",
  async (settings) => {
    const { receiver, send } = await customer(settings);
    const { events } = await send();
    await weave.deliverDue();
    assertEmitted(receiver.events, { id: events[0].id, data: 0 });
  },
);

test("a failure waits for its retry, which hastening makes due", async () => {
  const { client, receiver, send, statuses } = await customer({ retry: { delays_seconds: [3600] } });
  receiver.failWith(503);
  await send();
  await weave.deliverDue();
  expect([await statuses(), receiver.events]).toEqual([["retry"], []]);
  receiver.recover();
  await client.hastenDeliveries();
  await weave.deliverDue();
  expect(await statuses()).toEqual(["delivered"]);
  expect(receiver.requests.map(({ status }) => status)).toEqual([503, 204]);
});

test("a retry whose time came between two calls is sent by the second, and not before", async () => {
  const { receiver, send, statuses } = await customer({ retry: { delays_seconds: [3600] } });
  receiver.failWith(500);
  await send();
  await weave.deliverDue();
  receiver.recover();
  await db.sql("update weave.queue set due = now() where attempts > 0");
  expect(await db.sql("select from weave.queue where due is null or leased_at is not null")).toEqual([]);
  await weave.deliverDue();
  expect(await statuses()).toEqual(["delivered"]);
});

test("it does not wait for what a pause, a breaker, an incident's key or a deletion holds back", async () => {
  const [paused, down, blocked, disabled, deleted] = await Promise.all([
    customer(),
    customer(),
    customer({ ordered: true, retry: { delays_seconds: [] } }),
    customer(),
    customer(),
  ]);
  down.receiver.failWith(503);
  blocked.receiver.failWith(400);
  await Promise.all([paused.send(), down.send(50), blocked.send(2, { ordering_key: "k" })]);
  await Promise.all([disabled.send(), deleted.send()]);
  await paused.client.pauseSubscription(paused.id);
  await disabled.client.disableSubscription(disabled.id);
  await deleted.client.deleteSubscription(deleted.id);
  await weave.deliverDue();
  expect(await paused.statuses()).toEqual(["pending"]);
  expect(await down.statuses()).toEqual(expect.arrayContaining(["retry", "pending"]));
  expect(await blocked.statuses()).toEqual(["incident", "pending"]);
  expect([disabled.receiver.requests, deleted.receiver.requests]).toEqual([[], []]);
});

test("the receiver refuses a signature until it trusts the secret", async () => {
  const { client, send } = await customer();
  const receiver = await startReceiver();
  onTestFinished(receiver.stop);
  const { secret } = await client.saveSubscription({ name: "theirs", url: receiver.url, event_types: ["*"] });
  receiver.trust({ secret: `whsec_${randomBytes(32).toString("base64")}` });
  await send();
  await weave.deliverDue();
  expect(receiver.events).toEqual([]);
  expect(receiver.requests).toMatchObject([{ status: 401, error: expect.stringContaining("signature") }]);
  receiver.trust({ secret });
  await client.hastenDeliveries();
  await weave.deliverDue();
  assertEmitted(receiver.events, { type: "a.b" });
});

test("a receiver does not take over a subscription that exists", async () => {
  const { client, receiver } = await customer({ name: "orders" });
  await expect(receiver.subscribe(client, { name: "orders" })).rejects.toMatchObject({ status: 409 });
});

test("a stopped receiver leaves no subscription and no stored secret", async () => {
  const secrets = () => db.sql("select from weave.stored_secrets");
  const before = await secrets();
  const { client, receiver } = await customer();
  await receiver.stop();
  expect((await client.listSubscriptionHealth()).items).toEqual([]);
  expect(await secrets()).toEqual(before);
  await expect(fetch(receiver.url)).rejects.toThrow();
});

test("a receiver that hangs ends the wait at the time-out, or when Weave is stopped", async () => {
  const { client, send } = await customer();
  const hanging = await testReceiver(() => new Promise(() => {}));
  const saved = { name: "hangs", url: hanging.url, event_types: ["*"], timeout_seconds: 30 };
  const { id } = await client.saveSubscription(saved);
  onTestFinished(() => client.deleteSubscription(id));
  await send();
  const second = await startTestWeave(options);
  const interrupted = expect(second.deliverDue()).rejects.toThrow("stopped before deliverDue finished");
  await eventually(() => hanging.requests.length > 0);
  await expect(weave.deliverDue({ timeoutMs: 50 })).rejects.toThrow(/after 50 ms: \d in flight/);
  await second.stop();
  await interrupted;
});
