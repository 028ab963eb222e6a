import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { connect, eventually, shortLeases, startInstallation, startReceiver } from "../harness/index.ts";

let weave;
beforeAll(async () => {
  weave = await startInstallation({ env: shortLeases });
});
afterAll(() => weave.stop());

async function setUp(handler, overrides?) {
  const tenant = await weave.newTenant();
  const receiver = await startReceiver(handler);
  onTestFinished(receiver.stop);
  const subscribe = (more = {}) =>
    tenant.subscribeByUrl(receiver, { name: "ledger", ordered: true, ...overrides, ...more });
  await subscribe();
  const emit = (...names) =>
    tenant.ok("POST", `${tenant.E}/events/batch`, {
      events: names.map((name) => ({ type: "step.taken", data: name, ordering_key: name[0] })),
    });
  return { tenant, receiver, subscribe, emit };
}

const dataOf = ({ text }) => JSON.parse(text).data;

test("order holds for each key under concurrent emitters, failures, new revisions and killed dispatchers", async () => {
  const keys = Array.from({ length: 12 }, (_, key) => key);
  const steps = 30;
  const acknowledged = keys.map(() => 0);
  const early = [];
  const { tenant, receiver, subscribe } = await setUp(
    (request) => {
      const { key, step } = dataOf(request);
      if (step > acknowledged[key] + 1) early.push({ key, step });
      if (receiver.requests.length % 7 === 0) return 500;
      acknowledged[key] = Math.max(acknowledged[key], step);
      return 204;
    },
    { retry: { delays_seconds: Array(20).fill(0.02) } },
  );
  let victim = await weave.startDispatcher();

  const emitting = keys.map(async (key) => {
    const client = await connect(weave.db.url);
    for (let step = 1; step <= steps; step += 3) {
      await client.query(
        "select weave.emit($1, 'step.taken', json_build_object('key', $2::integer, 'step', step), ordering_key => $2::text) from generate_series($3::integer, $3 + 2) step",
        [tenant.scope, key, step],
      );
      if (key === 0) await subscribe();
    }
    await client.end();
  });
  for (let kills = 0; kills < 3; kills++) {
    const answer = receiver.handler;
    // Killed from inside a request, so that sends are in flight.
    await Promise.race([
      new Promise((resolve) => {
        receiver.handler = (request) =>
          victim
            .kill()
            .then(resolve)
            .then(() => answer(request));
      }),
      eventually(() => acknowledged.every((step) => step === steps)),
    ]);
    receiver.handler = answer;
    victim = await weave.startDispatcher();
  }
  await Promise.all(emitting);
  await eventually(() => expect(acknowledged).toEqual(keys.map(() => steps)), { timeoutMs: 40_000 });
  expect(early).toEqual([]);
  await victim.stop();
});

test("a parked head blocks its key visibly, and only its key, until it is retried or closed", async () => {
  const { tenant, receiver, emit } = await setUp(
    (request) => (["a1", "b1"].includes(dataOf(request)) ? 500 : 204),
    { retry: { delays_seconds: [] } },
  );
  await emit("a1", "b1", "c1", "a2", "b2", "c2");
  const [b1, a1] = await tenant.until({ status: "incident" }, 2);
  await tenant.until({ status: "delivered" }, 2);
  expect(await tenant.deliveries({ status: "pending" })).toMatchObject([
    { ordering_key: "b", blocked_by: b1.id, next_attempt_at: null },
    { ordering_key: "a", blocked_by: a1.id },
  ]);
  expect(await tenant.ok("GET", `${tenant.E}/subscriptions/ledger/health`)).toMatchObject({
    state: "blocked",
    blocked_keys: 2,
  });

  receiver.requests.length = 0;
  receiver.handler = () => 204;
  await tenant.ok("POST", `${tenant.E}/deliveries/${a1.id}/retry`);
  await receiver.received(2);
  await tenant.ok("POST", `${tenant.E}/deliveries/${b1.id}/close`);
  expect((await receiver.received(3)).map(dataOf)).toEqual(["a1", "a2", "b2"]);
});

test("order survives a new URL and a replay of the parked head", async () => {
  const { tenant, receiver, subscribe, emit } = await setUp(({ url }) => (url === "/mended" ? 204 : 404), {
    retry: { delays_seconds: [] },
  });
  await emit("a1", "a2", "a3");
  await tenant.until({ status: "incident" });
  await subscribe({ url: `${receiver.url}/mended` });
  await emit("a4");
  await tenant.ok("POST", `${tenant.E}/subscriptions/ledger/replay`);
  await tenant.until({ status: "delivered" }, 4);
  expect(receiver.requests.filter(({ url }) => url === "/mended").map(dataOf)).toEqual([
    "a1",
    "a2",
    "a3",
    "a4",
  ]);
});
