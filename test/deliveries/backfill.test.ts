import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import {
  addEnvironment,
  expectProblem,
  openTransaction,
  sharedInstallation,
  testReceiver,
} from "../harness/scenario.ts";
import { dataOf, numbered, shop, workThrough } from "./fixtures.ts";

const weave = sharedInstallation();
const backfill = { include_unmatched: true };
const nothingYet = { event_types: ["nothing"] };

test("a new subscription gets stored events only when asked, and only those of its types and environment", async () => {
  const { tenant, emit } = await shop(weave, undefined, nothingYet);
  const [first] = await emit(["a1", "a2", "a3"]);
  await emit(["b1"], "orders.made");
  await emit(["c1"], "user.made");
  await (await addEnvironment(tenant, "staging")).emit("order.made", "elsewhere");
  await tenant.ok("POST", `${tenant.E}/subscriptions/orders/test`);
  const receiver = await testReceiver();
  await tenant.subscribeByUrl(receiver, { name: "new", event_types: ["order.*"] });
  const replay = (body) => workThrough(tenant, `${tenant.E}/subscriptions/new/replay`, body);

  expect(await replay({ include_delivered: true })).toEqual({ processed: 0 });
  expect(await replay({ ...backfill, dry_run: true })).toEqual({ processed: 3 });
  expect(await replay({ ...backfill, until: "2020-01-01" })).toEqual({ processed: 0 });
  expect(await replay({ ...backfill, since: "2100-01-01" })).toEqual({ processed: 0 });
  expect(await replay({ ...backfill, event_id: first.id })).toEqual({ processed: 1 });
  const racing = await Promise.all([replay(backfill), replay(backfill)]);
  expect(racing[0].processed + racing[1].processed).toBe(2);
  await tenant.until({ subscription: "new", status: "delivered" }, 3);
  expect(await replay(backfill)).toEqual({ processed: 0, already_delivered: 3 });
  expect(receiver.requests.map(dataOf).sort()).toEqual(["a1", "a2", "a3"]);
});

test("a built-in event is backfilled by its exact type, and never by a wildcard", async () => {
  const { tenant, receiver, save, replay, settled } = await shop(weave, undefined, nothingYet);
  await tenant.ok("POST", `${tenant.E}/runs/${randomUUID()}/transitions`, { sequence: 1, status: "running" });
  await save(receiver, { event_types: ["*", "run.*"] });
  expect(await replay(backfill)).toEqual({ processed: 0 });
  await save(receiver, { event_types: ["run.transition"] });
  expect(await replay(backfill)).toEqual({ processed: 1 });
  await settled();
  expect(receiver.requests).toHaveLength(1);
});

test("a backfill goes on past batches in which nothing matches", async () => {
  const { tenant, receiver, emit, save, replay } = await shop(weave, undefined, nothingYet);
  await emit(["a1"]);
  await tenant.emitMany(4_100, "other.kind");
  await emit(["a2"]);
  await save(receiver, { event_types: ["order.made"] });
  expect(await replay(backfill)).toEqual({ processed: 2 });
});

test("events that were missed take their place between those that are parked and those that wait", async () => {
  const made = { ordered: true, event_types: ["order.made"] };
  const { tenant, receiver, emit, save, replay, settled } = await shop(weave, () => 400, made);
  await emit(["a1", "a2"]);
  const [missed] = await emit(["a3"], "order.paid");
  await emit(["a4"]);
  await emit(["a5", "a6"], "order.paid");
  await emit(["a7"]);
  const [head] = await tenant.until({ status: "incident" });
  receiver.handler = () => 204;
  await save(receiver, { event_types: ["order.*"] });

  expect(await replay({ ...backfill, event_id: missed.id })).toEqual({ processed: 1 });
  await expect
    .poll(() => tenant.deliveries({ event_id: missed.id }))
    .toMatchObject([{ blocked_by: head.id }]);
  expect(await replay(backfill)).toEqual({ processed: 3, already_queued: 4 });
  await settled();
  expect(receiver.requests.slice(1).map(dataOf)).toEqual(numbered("a", 7));
});

test("it takes the authority to subscribe to those events, which a receiver's token and a link do not have", async () => {
  const { tenant, emit } = await shop(weave, undefined, nothingYet);
  await emit(["a1"]);
  const link = await tenant.ok("POST", `${tenant.E}/portal-links`, { event_types: ["order.*"] });
  const { url } = await testReceiver();
  await tenant.ok(
    "POST",
    `${tenant.E}/subscriptions`,
    { name: "own", url, event_types: ["order.*"] },
    link.token,
  );
  const replay = (body, token) => tenant.request("POST", `${tenant.E}/subscriptions/own/replay`, body, token);
  const lacking = [
    [{ role: "operator", resources: ["own"] }],
    ["operator", "viewer"],
    ["operator", "deployer"],
  ];
  for (const { token } of [link, ...(await Promise.all(lacking.map((grants) => tenant.member(grants))))]) {
    expect((await replay({}, token)).body).toMatchObject({ processed: 0 });
    for (const dry_run of [true, false])
      expectProblem(await replay({ ...backfill, dry_run }, token), 403, "WV-FORBIDDEN");
  }
  const { token } = await tenant.member(["operator", "deployer", "viewer"]);
  expect((await replay(backfill, token)).body).toMatchObject({ processed: 1 });
});

test("it sends no more than was counted, though events arrive and the types are widened", async () => {
  const { tenant, receiver, emit, save, replay } = await shop(weave, undefined, nothingYet);
  await emit(["a1"]);
  await emit(["b1"], "user.made");
  await save(receiver, { event_types: ["order.*"] });
  const path = `${tenant.E}/subscriptions/orders/replay`;
  const { as_of } = await tenant.ok("POST", path, { ...backfill, dry_run: true });
  await emit(["a2"]);
  expect(await replay({ ...backfill, as_of, include_delivered: true })).toEqual({ processed: 1 });
  await save(receiver, { event_types: ["*"] });
  expectProblem(await tenant.request("POST", path, { ...backfill, as_of }), 409, "WV-DELIVERY-STATE");
});

test("an event that is being erased gets no delivery", async () => {
  const { tenant, receiver, emit, save, replay } = await shop(weave, undefined, nothingYet);
  const [erased] = await emit(["a1", "a2"]);
  await save(receiver, { event_types: ["*"] });
  const erasing = await openTransaction(weave.db);
  await erasing.query("select weave.erase_event($1, $2, $3)", [
    tenant.tenant_id,
    tenant.environment_id,
    erased.id,
  ]);
  expect(await replay(backfill)).toEqual({ processed: 1, changed_since: 1 });
  await erasing.query("commit");
  expect(await tenant.deliveries({ event_id: erased.id })).toEqual([]);
});
