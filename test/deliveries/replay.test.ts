import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { eventually } from "../harness/index.ts";
import { auditOf, expectProblem, sharedInstallation, testReceiver } from "../harness/scenario.ts";
import { dataOf, numbered, shop } from "./fixtures.ts";

const weave = sharedInstallation();
const kinds = [
  ["by URL", false],
  ["on a reviewed connection", true],
];

/** Forty delivered, then twenty parked at a mistyped address, which has since been put right. */
async function afterATypo(reviewed) {
  const orders = await shop(weave, undefined, { reviewed });
  await orders.emit(numbered("a", 40));
  await orders.settled();
  await orders.save(await testReceiver(() => 404));
  await orders.emit(numbered("b", 20));
  await orders.settled(20);
  await orders.save();
  orders.receiver.requests.length = 0;
  return orders;
}

describe.each(kinds)("%s", (_, reviewed) => {
  test("a replay after a mistyped address sends only what was never delivered", async () => {
    const { tenant, receiver, replay, settled } = await afterATypo(reviewed);
    expect(await replay({ dry_run: true })).toEqual({ processed: 20, already_delivered: 40 });
    expect(await replay()).toEqual({ processed: 20, already_delivered: 40 });
    await settled();
    expect(receiver.requests.map(dataOf).sort()).toEqual(numbered("b", 20).sort());
    expect(await tenant.deliveries()).toHaveLength(reviewed ? 80 : 60);
    expect(await replay()).toEqual({ processed: 0, already_delivered: 60 });

    expect(await replay({ include_delivered: true })).toEqual({ processed: 60 });
    await settled();
    expect(receiver.requests).toHaveLength(80);
  });

  test("one event of a batch is replayed alone", async () => {
    const { tenant, receiver, emit, replay, save, settled } = await shop(weave, () => 500, { reviewed });
    await tenant.subscribeByUrl(await testReceiver());
    const events = await emit(numbered("a", 28));
    await settled(28);
    const right = await testReceiver();
    await save(right);
    expect(await replay({ event_id: events[9].id })).toEqual({ processed: 1 });
    await settled(27);
    expect(right.requests.map(dataOf)).toEqual(["a10"]);
    expect(receiver.requests).toHaveLength(28);
  });

  test.each([204, 500])("people who replay at once send each event once, if it gets %i", async (status) => {
    const { tenant, receiver, replay, settled } = await afterATypo(reviewed);
    receiver.handler = () => status;
    const body = { include_delivered: true };
    const path = `${tenant.E}/subscriptions/orders/replay`;
    const { as_of } = await tenant.ok("POST", path, { ...body, dry_run: true });
    const results = await Promise.all(Array.from({ length: 4 }, () => replay({ ...body, as_of })));
    expect(results.map(({ processed }) => processed).sort()).toEqual([0, 0, 0, 60]);
    await settled(status === 204 ? 0 : reviewed ? 60 : 20);
    expect(await replay({ ...body, as_of })).toMatchObject({ processed: 0 });
    expect(receiver.requests).toHaveLength(60);
  });

  test("an ordered subscription gets what is replayed in order, delivered or not", async () => {
    const orders = await shop(weave, (request) => (dataOf(request) === "a4" ? 400 : 204), {
      reviewed,
      ordered: true,
    });
    await orders.emit(numbered("a", 12));
    await orders.tenant.until({ status: "incident" });
    let running = 0;
    let mostAtOnce = 0;
    const right = await testReceiver(async () => {
      mostAtOnce = Math.max(mostAtOnce, ++running);
      await sleep(5);
      running--;
      return 204;
    });
    await orders.save(right);
    await orders.replay({ include_delivered: true });
    await orders.settled();
    expect(right.requests.map(dataOf)).toEqual(numbered("a", 12));
    expect(mostAtOnce).toBe(1);
  });
});

test("after a mistyped URL is put right, retrying all sends the parked events there", async () => {
  const { receiver, all, settled } = await afterATypo(false);
  expect(await all("retry")).toEqual({ processed: 20 });
  await settled();
  expect(receiver.requests.map(dataOf).sort()).toEqual(numbered("b", 20).sort());
});

test("a longer timeout reaches the deliveries that were made before it", async () => {
  const slow = () => sleep(400, 204);
  const { tenant, emit, edit, all, settled } = await shop(weave, slow, { timeout_seconds: 0.1 });
  await emit(numbered("a", 200));
  await eventually(async () => (await tenant.deliveries({ reason: "timeout" })).length >= 5);
  await edit({ timeout_seconds: 15 });
  await emit(["b1"]);
  await eventually(
    async () => (await tenant.ok("GET", `${tenant.E}/subscriptions/orders/health`)).backlog === 0,
  );
  expect((await all("retry")).processed).toBeGreaterThanOrEqual(5);
  await settled();
  const delivered = "select from weave.delivery_states where (tenant_id, status) = ($1, 'delivered')";
  expect(await weave.db.sql(delivered, [tenant.tenant_id])).toHaveLength(201);
});

test("a replay takes the place of what still waits on an earlier revision, which cannot be sent again", async () => {
  const { tenant, receiver, act, emit, save, replay, all, fix, settled } = await shop(weave, undefined, {
    reviewed: true,
  });
  await act("pause");
  await emit(["a1"]);
  const right = await testReceiver();
  await save(right);
  expect(await replay()).toEqual({ processed: 1 });
  const [successor, earlier] = await tenant.deliveries();
  expect(earlier).toMatchObject({ status: "incident", code: "DELIVERY_CLOSED", replaced_by: successor.id });
  expectProblem(await fix(earlier, "retry"), 409, "WV-DELIVERY-STATE");
  expect(await all("retry", { closed: true })).toEqual({ processed: 0, replaced: 1 });
  await act("resume");
  await settled();
  expect([receiver.requests.length, right.requests.length]).toEqual([0, 1]);
});

test("of the copies that an earlier release made by URL, only the latest is ever sent", async () => {
  const { tenant, receiver, emit, save, replay, fix, settled } = await shop(weave);
  await emit(["a1"]);
  const [earlier] = await tenant.until({ status: "delivered" });
  const { id: revisionId } = await save(receiver, { timeout_seconds: 3 });
  await weave.db.sql(
    `with copy as (
       insert into weave.deliveries (tenant_id, environment_id, id, subscription_id, revision_id, event_id, event_type)
       select tenant_id, environment_id, weave.time_ordered_id(), subscription_id, $2, event_id, event_type
       from weave.deliveries where id = $1
       returning *
     )
     insert into weave.incidents
       (tenant_id, environment_id, delivery_id, subscription_id, revision_id, parked_at, attempts, code)
     select tenant_id, environment_id, id, subscription_id, revision_id, now(), 0, 'DELIVERY_EXPIRED' from copy`,
    [earlier.id, revisionId],
  );
  const [copy, first] = await tenant.deliveries();
  expect(first.replaced_by).toBe(copy.id);
  expectProblem(await fix(first, "resend"), 409, "WV-DELIVERY-STATE");
  expect(await replay()).toEqual({ processed: 0, already_delivered: 1 });
  expect(await replay({ include_delivered: true })).toEqual({ processed: 1 });
  await settled();
  expect(await tenant.deliveries()).toMatchObject([{ attempts: 1 }, { attempts: 1 }]);
  expect(await auditOf(tenant, "subscription.replay")).toMatchObject([{ details: { processed: 1 } }]);
});
