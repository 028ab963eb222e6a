import { expect, test } from "vitest";
import {
  auditOf,
  expectProblem,
  noRetries,
  openBreakers,
  sharedInstallation,
  testReceiver,
} from "../harness/scenario.ts";
import { shop } from "./fixtures.ts";

const weave = sharedInstallation();

async function setUp(status) {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver(() => (status === "incident" ? 500 : 204));
  await tenant.subscribe(receiver, { name: "orders", ...noRetries });
  await tenant.emit();
  const [delivery] = await tenant.until({ status });
  return {
    tenant,
    receiver,
    delivery,
    fix: (remedy, token?) =>
      tenant.request("POST", `${tenant.E}/deliveries/${delivery.id}/${remedy}`, {}, token),
    switchTo: (action) => tenant.ok("POST", `${tenant.E}/subscriptions/orders/${action}`),
  };
}

test.each([
  ["retry", "incident"],
  ["resend", "delivered"],
])("twenty racing calls to %s add exactly one attempt, in the caller's name", async (remedy, status) => {
  const { tenant, receiver, delivery, fix, switchTo } = await setUp(status);
  const operator = await tenant.member(["operator"]);
  // Paused, so that the attempt cannot finish and make room for another while the calls still race.
  await switchTo("pause");
  const responses = await Promise.all(Array.from({ length: 20 }, () => fix(remedy, operator.token)));
  const [won, ...lost] = responses.sort((a, b) => a.status - b.status);
  expect(won.body).toMatchObject({ id: delivery.id, status: "retry", attempts: 1, attempt_limit: 2 });
  for (const response of lost) expectProblem(response, 409, "WV-DELIVERY-STATE");
  await switchTo("resume");

  expect(await tenant.until({ status })).toEqual([{ ...delivery, attempts: 2, attempt_limit: 2 }]);
  expect(receiver.requests.map(({ text }) => text)).toEqual(Array(2).fill(receiver.requests[0].text));
  expect(await auditOf(tenant, `delivery.${remedy}`)).toMatchObject([
    { principal_id: operator.id, resource_id: delivery.id },
  ]);
});

test.each([
  ["retry", "incident"],
  ["resend", "delivered"],
])("a lone %s is the next probe of an open breaker, which stays open if it fails", async (remedy, status) => {
  const { tenant, receiver, emit, edit, fix } = await shop(weave, () => (status === "incident" ? 500 : 204));
  await emit(["a1"]);
  const [delivery] = await tenant.until({ status });
  // A breaker never holds a fixed schedule.
  await edit({ retry: { give_up_seconds: 3_600 } });
  await openBreakers(weave, tenant);
  await tenant.emitMany(20);
  receiver.handler = () => 500;
  await fix(delivery, remedy);
  expect(await tenant.until({ status })).toMatchObject([{ id: delivery.id, attempts: 2 }]);
  expect(await tenant.deliveries({ status: "pending" })).toHaveLength(20);
});

test("a remedy is refused in a status that it does not suit", async () => {
  const { receiver, tenant, fix } = await setUp("incident");
  expectProblem(await fix("resend"), 409, "WV-DELIVERY-STATE");
  receiver.handler = () => 204;
  await fix("retry");
  await tenant.until({ status: "delivered" });
  for (const remedy of ["retry", "close"]) expectProblem(await fix(remedy), 409, "WV-DELIVERY-STATE");
});

test("a closed incident stays on record, out of bulk retries, and can still be retried by id", async () => {
  const { tenant, receiver, delivery, fix } = await setUp("incident");
  const { body: closed } = await fix("close");
  expect(closed).toEqual({ ...delivery, closed_at: expect.any(String) });
  expect((await fix("close")).body).toEqual(closed);
  expect((await tenant.ok("POST", `${tenant.E}/deliveries/retry`)).processed).toBe(0);

  receiver.handler = () => 204;
  await fix("retry");
  expect(await tenant.until({ status: "delivered" })).toMatchObject([{ closed_at: null, code: "ACK" }]);
  const path = `${tenant.E}/deliveries/${delivery.id}/attempts?limit=1`;
  const first = await tenant.ok("GET", path);
  expect([first, await tenant.ok("GET", `${path}&cursor=${first.next_cursor}`)]).toMatchObject([
    { items: [{ generation: 1, outcome: "RECEIVER_FAILURE", http_status: 500 }] },
    { items: [{ generation: 2, outcome: "ACK", http_status: 204 }], next_cursor: null },
  ]);
});
