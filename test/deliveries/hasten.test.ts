import { expect, test } from "vitest";
import { eventually } from "../harness/index.ts";
import {
  addEnvironment,
  auditOf,
  expectProblem,
  openBreakers,
  sharedInstallation,
  testReceiver,
} from "../harness/scenario.ts";

const weave = sharedInstallation();
const hourly = { delays_seconds: [3_600, 3_600] };

/** A tenant with a delivery of each of these types, which has failed once and waits an hour. */
async function setUp(...types) {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver(() => 500);
  const subscription = await tenant.subscribe(receiver, { name: "orders", retry: hourly });
  for (const type of types) await tenant.emit(type);
  const waiting = await tenant.until({ status: "retry" }, types.length);
  const hasten = ({ id }) => tenant.request("POST", `${tenant.E}/deliveries/${id}/hasten`);
  return { tenant, receiver, subscription, waiting, hasten };
}

test("a hastened attempt is the schedule's next one, and not an extra", async () => {
  const { tenant, receiver, waiting, hasten } = await setUp("order.paid");
  const [delivery] = waiting;
  const early = await tenant.request("POST", `${tenant.E}/deliveries/${delivery.id}/retry`);
  expect(early.body.message).toContain("Hasten it");

  expect((await hasten(delivery)).status).toBe(200);
  const again = await eventually(
    async () => (await tenant.deliveries({ status: "retry" })).find((d) => d.attempts === 2) ?? false,
  );
  expect(again.attempt_limit).toBe(3);
  expect(Date.parse(again.next_attempt_at) - Date.now()).toBeGreaterThan(3_000_000);

  await hasten(delivery);
  expect(await tenant.until({ status: "incident" })).toMatchObject([{ attempts: 3 }]);
  expectProblem(await hasten(delivery), 409, "WV-DELIVERY-STATE");
  expect(receiver.requests).toHaveLength(3);
  expect(await auditOf(tenant, "delivery.hasten")).toHaveLength(2);
});

test("in bulk it follows its filter and its scope, and has a dry run", async () => {
  const [{ tenant, receiver }, neighbour] = await Promise.all([
    setUp("order.made", "order.paid"),
    setUp("order.paid"),
  ]);
  const customer = await addEnvironment(tenant, "live", "other");
  await customer.subscribeByUrl(receiver, { retry: hourly });
  await customer.emit("order.paid");
  await customer.until({ status: "retry" });
  receiver.handler = () => 204;
  const hastenAll = async (base, body) =>
    (await tenant.ok("POST", `${base}/deliveries/hasten`, body)).processed;

  expect(await hastenAll(tenant.T, { dry_run: true })).toBe(3);
  expect(await hastenAll(tenant.E, { event_type: "order.paid" })).toBe(1);
  expect(await tenant.until({ status: "delivered" })).toMatchObject([{ event_type: "order.paid" }]);
  expect(await hastenAll(tenant.T, {})).toBe(2);
  await Promise.all([tenant.until({ status: "delivered" }, 2), customer.until({ status: "delivered" })]);
  expect(await neighbour.tenant.deliveries()).toEqual(neighbour.waiting);
  expect(await auditOf(tenant, "delivery.bulk_hasten")).toHaveLength(2);
});

test.each(["in bulk", "on a pending delivery"])("it ends an open breaker's wait, %s", async (how) => {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver(() => 500);
  const retry = { initial_seconds: 3_600, factor: 2, ceiling_seconds: 7_200, give_up_seconds: 86_400 };
  await tenant.subscribeByUrl(receiver, { name: "orders", retry });
  await tenant.emitMany(5);
  await tenant.until({ status: "retry" }, 5);
  await openBreakers(weave, tenant);
  receiver.handler = () => 204;
  const [held] = await tenant.deliveries({ event_id: (await tenant.emit()).id });
  const [path, count] = how === "in bulk" ? ["hasten", 6] : [`${held.id}/hasten`, 1];
  await tenant.ok("POST", `${tenant.E}/deliveries/${path}`);
  expect(await tenant.until({ status: "delivered" }, count)).toHaveLength(count);
});

test("it is refused on a revoked binding", async () => {
  const { tenant, subscription, waiting, hasten } = await setUp("order.paid");
  await tenant.ok("POST", `${tenant.E}/connection-source-bindings/${subscription.binding_id}/revoke`);
  expectProblem(await hasten(waiting[0]), 422, "WV-CONNECTION");
  expect((await tenant.ok("POST", `${tenant.E}/deliveries/hasten`)).skipped).toEqual({ binding_revoked: 1 });
});

test("it does not pass an earlier delivery of the same ordering key", async () => {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver(() => 500);
  await tenant.subscribeByUrl(receiver, { name: "orders", ordered: true, retry: { delays_seconds: [] } });
  const act = (id, remedy) => tenant.request("POST", `${tenant.E}/deliveries/${id}/${remedy}`);
  const parkOne = async () => {
    const event = await tenant.ok("POST", `${tenant.E}/events`, {
      type: "order.paid",
      data: {},
      ordering_key: "k",
    });
    return (await tenant.until({ status: "incident", event_id: event.id }))[0].id;
  };
  const first = await parkOne();
  await act(first, "close");
  const second = await parkOne();
  await act(first, "retry");
  await eventually(async () => (await tenant.deliveries({ status: "incident", closed: false })).length === 2);
  await act(second, "retry");
  await eventually(
    async () => (await tenant.ok("GET", `${tenant.E}/deliveries/${second}`)).blocked_by === first,
  );

  expect((await act(second, "hasten")).body).toMatchObject({
    status: 409,
    message: expect.stringContaining(first),
  });
  expect((await tenant.ok("POST", `${tenant.E}/deliveries/hasten`)).skipped).toEqual({ blocked: 1 });
  expect(receiver.requests).toHaveLength(3);
});

test("one delivery goes at once, ahead of the backlog behind an open breaker", async () => {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver(() => 500);
  await tenant.subscribeByUrl(receiver, { name: "orders" });
  await openBreakers(weave, tenant);
  await tenant.emitMany(100);
  const [, chosen] = await tenant.deliveries();
  await tenant.ok("POST", `${tenant.E}/deliveries/${chosen.id}/hasten`);
  const [first] = await receiver.received(1);
  expect(first.headers["webhook-id"]).toBe(chosen.event_id);
});
