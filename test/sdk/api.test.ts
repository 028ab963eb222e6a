import { createClient, rawJson, WeaveApiError } from "@weave-outbox/sdk";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { eventually, startInstallation, startReceiver } from "../harness/index.ts";

const installation = await startInstallation();
afterAll(() => installation.stop());

async function workspace(handler?) {
  const tenant = await installation.newTenant();
  const receiver = await startReceiver(handler);
  onTestFinished(receiver.stop);
  const weave = createClient({
    baseUrl: installation.url,
    token: tenant.token,
    tenant: tenant.tenant_id,
    project: "default",
    environment: "default",
  });
  const subscribe = (more = {}) =>
    weave.saveSubscription({ name: "main", url: receiver.url, event_types: ["*"], format: "plain", ...more });
  return { tenant, receiver, weave, subscribe };
}

test("a list is one page when awaited, and every item once when iterated", async () => {
  const { tenant, weave } = await workspace();
  await tenant.emitMany(7);
  expect((await weave.listEvents({ limit: 3 })).items).toHaveLength(3);
  const numbers = [];
  for await (const event of weave.listEvents({ limit: 3 })) numbers.push(event.data.parse().n);
  expect(numbers.sort()).toEqual([1, 2, 3, 4, 5, 6, 7]);
});

test("raw JSON travels exactly, and a string stays a string", async () => {
  const { weave, receiver, subscribe } = await workspace();
  await subscribe();
  const exact = String.raw`{"z":1,"10":2,"a":1.0,"n":1152921506151679042,"s":"a\u0000b\ud800é😀"}`;
  const { events } = await weave.emitEvents({
    events: [
      { type: "a.b", data: rawJson(exact) },
      { type: "a.b", data: '{"k":"v"}' },
    ],
  });
  const bodies = (await receiver.received(2)).map(({ text }) => text);
  expect(bodies.sort()).toEqual([String.raw`"{\"k\":\"v\"}"`, exact]);
  expect((await weave.readEvent(events[0].id)).data.text).toBe(exact);
  expect((await weave.listEvents()).items.map(({ data }) => data.text)).toContain(exact);
});

test("a refusal is a typed error", async () => {
  const { subscribe } = await workspace();
  const error = await subscribe({ name: "no spaces" }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(WeaveApiError);
  expect(error).toMatchObject({
    status: 422,
    code: "WV-VALIDATION",
    requestId: expect.any(String),
    diagnostics: [{ path: "/name" }],
  });
});

test("incidents are retried in bulk, after a dry run that changes nothing", async () => {
  const { tenant, weave, receiver, subscribe } = await workspace(() => 500);
  await subscribe({ retry: { delays_seconds: [] } });
  await tenant.emitMany(3);
  const [incident] = await tenant.until({ status: "incident" }, 3);
  receiver.handler = () => 204;
  expect(await weave.retryDeliveries({ dry_run: true })).toMatchObject({ processed: 3 });
  expect(await weave.retryDeliveries()).toMatchObject({ processed: 3, next_cursor: null });
  await eventually(async () => (await weave.readDelivery(incident.id)).status === "delivered");
  expect((await weave.deliveryAttempts(incident.id)).items.map(({ outcome }) => outcome)).toEqual([
    "RECEIVER_FAILURE",
    "ACK",
  ]);
});
