import { expect, test } from "vitest";
import { eventually } from "../harness/index.ts";
import { openTransaction, sharedInstallation, someoneWaitsForALock } from "../harness/scenario.ts";
import { dataOf, numbered, shop } from "./fixtures.ts";

const weave = sharedInstallation();
const patient = { retry: { delays_seconds: [3_600] } };
const closed = { status: "incident", code: "DELIVERY_CLOSED", closed_at: expect.any(String) };

/** A handler that keeps the request for `a1` waiting until it is given a status. */
function holdingFirst() {
  let respond;
  const response = new Promise((resolve) => {
    respond = resolve;
  });
  return { respond, handler: (request) => (dataOf(request) === "a1" ? response : 204) };
}

test("closing the rejected head of an ordering key lets the twenty behind it go, in order", async () => {
  const rejectFirst = (request) => (dataOf(request) === "a1" ? 400 : 204);
  const { tenant, receiver, emit, fix, settled } = await shop(weave, rejectFirst, {
    ordered: true,
    ...patient,
  });
  await emit(numbered("a", 21));
  const [head] = await tenant.until({ status: "retry" });
  expect((await fix(head, "close")).body).toMatchObject({ ...closed, attempts: 1, http_status: 400 });
  await settled();
  expect(receiver.requests.map(dataOf)).toEqual(numbered("a", 21));
});

test("a blocked delivery is closed without freeing the rest, and can be retried later", async () => {
  const { tenant, receiver, emit, fix, settled } = await shop(weave, () => 400, { ordered: true });
  await emit(["a1", "a2", "a3"]);
  await tenant.until({ status: "incident" });
  const [third, second, first] = await tenant.deliveries();
  expect((await fix(second, "close")).body).toMatchObject({ ...closed, attempts: 0 });
  expect((await fix(second, "close")).status).toBe(200);
  await expect
    .poll(() => tenant.deliveries({ status: "pending" }))
    .toMatchObject([{ id: third.id, blocked_by: first.id }]);
  receiver.handler = () => 204;
  await fix(first, "retry");
  await settled();
  await fix(second, "retry");
  await settled();
  expect(receiver.requests.map(dataOf)).toEqual(["a1", "a1", "a3", "a2"]);
});

test.each([
  [500, closed, "RECEIVER_FAILURE"],
  [204, { status: "delivered", closed_at: null }, "ACK"],
])(
  "an attempt under way is the last, keeps its turn, and is recorded when it gets %i",
  async (status, end, outcome) => {
    const { respond, handler } = holdingFirst();
    const { tenant, receiver, emit, fix, settled } = await shop(weave, handler, {
      ordered: true,
      ...patient,
    });
    await emit(["a1", "a2"]);
    await receiver.received();
    const [next, head] = await tenant.deliveries();
    expect((await fix(head, "close")).body).toMatchObject({
      status: "leased",
      closed_at: expect.any(String),
    });
    expect(await tenant.deliveries({ status: "pending" })).toMatchObject([
      { id: next.id, blocked_by: head.id },
    ]);
    respond(status);
    await settled();
    expect(await tenant.deliveries()).toMatchObject([{ status: "delivered" }, end]);
    expect(await tenant.attempts(head)).toMatchObject([{ outcome, http_status: status }]);
    expect(receiver.requests.map(dataOf)).toEqual(["a1", "a2"]);
  },
);

test("an attempt is recorded when its delivery is closed while it is being settled", async () => {
  const { respond, handler } = holdingFirst();
  const { tenant, receiver, emit, settled } = await shop(weave, handler);
  await emit(["a1"]);
  await receiver.received();
  const [delivery] = await tenant.deliveries();
  const closing = await openTransaction(weave.db);
  await closing.query("select weave.close_deliveries($1, $2)", [tenant.tenant_id, [delivery.id]]);
  respond(204);
  await someoneWaitsForALock(weave.db);
  await closing.query("commit");
  await settled();
  expect(await tenant.attempts(delivery)).toMatchObject([{ outcome: "ACK" }]);
});

test("closing all takes what is waiting only when asked", async () => {
  const { tenant, receiver, act, emit, save, all, settled } = await shop(weave, () => 400);
  await emit(["a1"]);
  await settled(1);
  await save(receiver, patient);
  await emit(["b1", "b2"]);
  await tenant.until({ status: "retry" }, 2);
  await act("pause");
  await emit(["c1", "c2", "c3"]);
  await emit(["d1"], "user.made");

  const counted = async (body) => (await all("close", { ...body, dry_run: true })).processed;
  expect(await counted({})).toBe(1);
  expect(await counted({ status: "retry" })).toBe(2);
  expect(await counted({ status: "pending" })).toBe(4);
  expect(await counted({ include_waiting: true, http_status: 400 })).toBe(3);
  expect(await all("close", { include_waiting: true, event_type: "order.*" })).toEqual({ processed: 6 });
  expect(await tenant.deliveries({ closed: true })).toHaveLength(6);
  const across = await tenant.ok("POST", `${tenant.T}/deliveries/close`, { include_waiting: true });
  expect(across.processed).toBe(1);
});

test("closing a backlog that is being sent leaves each delivery acknowledged or closed, and no request unrecorded", async () => {
  const { tenant, receiver, all, settled } = await shop(weave, undefined, patient);
  await tenant.emitMany(3_000);
  await receiver.received();
  await eventually(async () => (await all("close", { include_waiting: true })).processed === 0);
  await settled();
  const count = (condition) =>
    weave.db.sql(`select from weave.delivery_states where tenant_id = $1 and ${condition}`, [
      tenant.tenant_id,
    ]);
  expect(await count("status = 'delivered'")).toHaveLength(receiver.requests.length);
  expect(await count("closed_at is not null")).toHaveLength(3_000 - receiver.requests.length);
});
