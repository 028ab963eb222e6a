import { expect, test } from "vitest";
import { auditOf, sharedInstallation } from "../harness/scenario.ts";
import { dataOf, shop } from "./fixtures.ts";

const weave = sharedInstallation();

async function deliveredOnce(settings?) {
  const orders = await shop(weave, undefined, settings);
  await orders.emit(["a1"]);
  const [delivery] = await orders.tenant.until({ status: "delivered" });
  return { ...orders, delivery };
}

test("a delivery is still delivered after its resend gets 409", async () => {
  const { tenant, receiver, delivery, fix, replay, settled } = await deliveredOnce();
  const [{ finished_at }] = await tenant.attempts(delivery);
  receiver.handler = () => 409;
  expect((await fix(delivery, "resend")).body.delivered_at).toBe(finished_at);
  await settled();

  expect(await tenant.deliveries({ status: "delivered", http_status: 409 })).toMatchObject([
    { delivered_at: finished_at, code: "RECEIVER_FAILURE", attempts: 2, closed_at: null },
  ]);
  expect(await auditOf(tenant, "delivery.incident")).toEqual([]);
  expect(await replay()).toEqual({ processed: 0, already_delivered: 1 });
  const finished = "select weave.finished_events($1, $2) as events";
  expect(await weave.db.sql(finished, [tenant.tenant_id, [delivery.event_id]])).toEqual([
    { events: [delivery.event_id] },
  ]);

  receiver.handler = () => 204;
  await fix(delivery, "resend");
  await settled();
  expect(await tenant.deliveries()).toMatchObject([{ delivered_at: finished_at, code: "ACK", attempts: 3 }]);
});

test("a replayed duplicate that fails does not block its ordering key", async () => {
  const { receiver, act, emit, replay, settled } = await deliveredOnce({ ordered: true });
  receiver.handler = (request) => (dataOf(request) === "a1" ? 409 : 204);
  await act("pause");
  await replay({ include_delivered: true });
  await emit(["a2"]);
  await act("resume");
  await settled();
  expect(receiver.requests.map(dataOf)).toEqual(["a1", "a1", "a2"]);
});

test.each(["closed", "disabled"])(
  "a resend that is %s before its attempt is delivered again",
  async (how) => {
    const { tenant, delivery, act, fix } = await deliveredOnce();
    await act("pause");
    await fix(delivery, "resend");
    await (how === "closed" ? fix(delivery, "close") : act("disable"));
    expect(await tenant.deliveries()).toEqual([delivery]);
  },
);
