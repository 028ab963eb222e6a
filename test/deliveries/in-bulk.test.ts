import { expect, test } from "vitest";
import { eventually } from "../harness/index.ts";
import { addEnvironment, auditOf, noRetries, sharedInstallation, testReceiver } from "../harness/scenario.ts";
import { workThrough } from "./fixtures.ts";

const weave = sharedInstallation();

/** Two customers of one tenant, each with an incident of each type, and a receiver that works again. */
async function setUp() {
  const tenant = await weave.newTenant();
  const customers = [tenant, await addEnvironment(tenant, "live", "other")];
  const receiver = await testReceiver(() => 500);
  for (const customer of customers) {
    await customer.subscribeByUrl(receiver, { name: "orders", ...noRetries });
    for (const type of ["order.made", "order.paid"]) await customer.emit(type);
    await customer.until({ status: "incident" }, 2);
  }
  receiver.handler = () => 204;
  return { tenant, customers, receiver };
}

test("a bulk retry follows its filter, has a dry run, and is audited once", async () => {
  const { tenant, customers, receiver } = await setUp();
  const retry = (body) => workThrough(tenant, `${tenant.E}/deliveries/retry`, body);
  expect(await retry({ dry_run: true })).toEqual({ processed: 2 });
  await tenant.subscribeByUrl(receiver, { name: "other" });
  for (const filter of [{ code: "DELIVERY_FAILED" }, { until: "2020-01-01" }, { subscription: "other" }]) {
    expect(await retry(filter)).toEqual({ processed: 0 });
  }
  expect(await retry({ event_type: "order.paid" })).toEqual({ processed: 1 });
  expect(await retry({ event_type: "order.paid" })).toEqual({ processed: 0 });

  expect(await tenant.until({ status: "delivered" })).toMatchObject([{ event_type: "order.paid" }]);
  expect(await customers[1].deliveries({ status: "incident" })).toHaveLength(2);
  expect(await auditOf(tenant, "delivery.bulk_retry")).toMatchObject([
    { details: { event_type: "order.paid", processed: 1 } },
  ]);
});

test("closing and retrying work across a tenant, and stop at its edge", async () => {
  const [{ tenant, customers }, neighbour] = await Promise.all([setUp(), setUp()]);
  const across = (remedy, body) => workThrough(tenant, `${tenant.T}/deliveries/${remedy}`, body);
  const processed = [];
  for (const dry_run of [true, false, false])
    processed.push((await across("close", { event_type: "order.made", dry_run })).processed);
  expect(processed).toEqual([2, 2, 0]);
  expect(await across("retry", {})).toEqual({ processed: 2 });

  for (const customer of customers) {
    await customer.until({ status: "delivered" });
    expect(await customer.deliveries({ closed: true })).toMatchObject([{ event_type: "order.made" }]);
  }
  expect(await neighbour.tenant.deliveries({ closed: false })).toHaveLength(2);
});

test("a replay fixes a mistyped URL, with only the events that were matched", async () => {
  const { tenant } = await setUp();
  const right = await testReceiver();
  const replay = (body) => workThrough(tenant, `${tenant.E}/subscriptions/orders/replay`, body);
  await tenant.subscribeByUrl(right, { name: "orders", event_types: ["nothing"] });
  await tenant.emit("order.unmatched");
  await tenant.subscribeByUrl(right, { name: "orders" });
  const delivered = (count) => tenant.until({ status: "delivered" }, count);
  const [paid] = await tenant.deliveries();

  expect(await replay({ dry_run: true })).toEqual({ processed: 2 });
  expect(await tenant.deliveries({ closed: false })).toHaveLength(2);
  expect(await replay({ since: paid.created_at })).toEqual({ processed: 1 });
  expect(await delivered(1)).toMatchObject([{ event_id: paid.event_id }]);
  expect(await replay({})).toEqual({ processed: 1, already_delivered: 1 });
  await delivered(2);
  expect(await replay({})).toEqual({ processed: 0, already_delivered: 2 });
  expect(await tenant.deliveries({ closed: false })).toEqual([]);
  expect(right.requests).toHaveLength(2);

  expect(await replay({ include_delivered: true })).toEqual({ processed: 2 });
  await right.received(4);
  expect(await tenant.deliveries()).toHaveLength(2);
});

test("a replay to the same revision retries its incidents", async () => {
  const { tenant } = await setUp();
  expect(await workThrough(tenant, `${tenant.E}/subscriptions/orders/replay`)).toEqual({ processed: 2 });
  expect(await tenant.until({ status: "delivered" }, 2)).toMatchObject([{ attempts: 2 }, { attempts: 2 }]);
});

test("more than one batch is worked through exactly once, even by racing callers", async () => {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver(() => 500);
  const orders = `${tenant.E}/subscriptions/orders`;
  await tenant.subscribe(receiver, { name: "orders", ...noRetries });
  await tenant.emitMany(2_100);
  await eventually(async () => (await tenant.ok("GET", `${orders}/health`)).open_incidents === 2_100, {
    timeoutMs: 45_000,
    intervalMs: 200,
  });
  await tenant.ok("POST", `${orders}/pause`);
  async function racing(path) {
    const [first, second] = await Promise.all([workThrough(tenant, path), workThrough(tenant, path)]);
    return first.processed + second.processed;
  }

  expect(await racing(`${tenant.E}/deliveries/retry`)).toBe(2_100);
  await tenant.subscribe(receiver, { name: "orders" });
  expect(await racing(`${orders}/replay`)).toBe(2_100);
  expect(await tenant.ok("GET", `${orders}/health`)).toMatchObject({ backlog: 2_100, open_incidents: 0 });
});
