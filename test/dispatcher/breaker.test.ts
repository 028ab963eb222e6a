import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { eventually } from "../harness/index.ts";
import { sharedInstallation, testReceiver } from "../harness/scenario.ts";
import { dataOf, subscribed } from "./flows.ts";

const weave = sharedInstallation({ env: { WEAVE_DISPATCH_POLL_MS: "100" } });

const quickRetries = { retry: { initial_seconds: 0.1, ceiling_seconds: 0.2 } };
const isGood = (request) => dataOf(request) === "good";
/** Takes its time over a rejection, so that no test could work through the whole backlog. */
const rejecting = (status) => (request) => (isGood(request) ? 204 : sleep(50, status));
const opened = (health) => eventually(async () => (await health()).next_probe_at !== null);

/** Emits an event that the receiver accepts, and returns how many others were sent before it arrived. */
async function sentBeforeGood({ tenant, receiver }, type = "thing.happened") {
  await tenant.emit(type, "good");
  const from = receiver.requests.length;
  const { id } = await eventually(async () => {
    const [newest] = await tenant.deliveries({ event_type: type, limit: 1 });
    return newest.status === "delivered" && { id: newest.event_id };
  });
  return receiver.requests.findIndex(({ headers }) => headers["webhook-id"] === id) - from;
}

describe.each([400, 500])("a receiver that rejects thousands of events with %i", (status) => {
  test("gets new ones of the same type ahead of them", async () => {
    const flow = await subscribed(weave, rejecting(status), quickRetries);
    await flow.tenant.emitMany(5_000);
    await eventually(async () => (await flow.health()).state === "failing");
    expect((await flow.health()).next_probe_at !== null).toBe(status === 500);
    for (let n = 0; n < 5; n++) expect(await sentBeforeGood(flow)).toBeLessThan(100);
    await flow.act("pause");
  });

  test("gets one of another type from among them", async () => {
    const flow = await subscribed(weave, rejecting(status), quickRetries);
    await flow.act("pause");
    await flow.tenant.emitMany(5_000);
    await flow.tenant.emit("other.thing", "good");
    await flow.tenant.emitMany(100);
    await flow.act("resume");
    await flow.tenant.until({ status: "delivered" });
    expect(flow.receiver.requests.findIndex(isGood)).toBeLessThan(80);
    await flow.act("pause");
  });

  test("gets a new one after an hour of nothing but failures", async () => {
    const flow = await subscribed(weave, rejecting(status), quickRetries);
    await flow.tenant.emitMany(300);
    await eventually(async () => (await flow.health()).state === "failing");
    await flow.setFlow(
      `failing_since = now() - interval '1 hour', probe_at = probe_at + interval '1 minute'`,
    );
    expect(await sentBeforeGood(flow)).toBeLessThan(100);
    await flow.act("pause");
  });
});

test("rejections among accepted events are announced once, and a receiver that then dies is only probed", async () => {
  const flow = await subscribed(weave, rejecting(500), quickRetries);
  const { tenant, receiver, health } = flow;
  const operator = await testReceiver();
  await tenant.ok("PUT", `${tenant.T}/operational-events`, {
    scope: { project: "default", environment: "default" },
  });
  await tenant.subscribeByUrl(operator, { event_types: ["weave.destination.failing"] });
  await tenant.emitMany(50);
  await opened(health);
  for (let n = 0; n < 4; n++) {
    await sentBeforeGood(flow);
    await receiver.received(receiver.requests.length + 20);
  }
  expect(await tenant.deliveries({ event_type: "weave.destination.failing" })).toHaveLength(1);

  receiver.handler = () => 503;
  await flow.setFlow("recovered_at = now() - interval '1 minute'");
  await opened(health);
  await operator.received(2);
  await flow.act("pause");
});

test.each([
  ["returns 503", () => 503, true],
  ["hangs up", (_, response) => void response.destroy(), false],
])("a receiver that always %s gets single probes while events keep coming", async (_, handler, responds) => {
  const { tenant, receiver, health, setFlow, act } = await subscribed(weave, handler, quickRetries);
  await tenant.emitMany(20);
  await opened(health);
  await setFlow(`failing_since = now() - interval '1 hour', silent_since = silent_since - interval '1 hour'`);
  await eventually(async () => Date.parse((await health()).next_probe_at) > Date.now() + 30_000);
  await tenant.until({ status: "leased" }, 0);

  const [before, startedAt] = [receiver.requests.length, performance.now()];
  await eventually(async () => {
    await tenant.emitMany(5);
    return performance.now() - startedAt > 2_500;
  });
  const seconds = (performance.now() - startedAt) / 1000;
  expect(receiver.requests.length - before).toBeLessThanOrEqual(responds ? seconds + 2 : 0);
  await act("pause");
});

test("a 4xx from a probe shows that the receiver is up", async () => {
  const { tenant, receiver, health, act } = await subscribed(weave, () => 503);
  await tenant.emitMany(40);
  await opened(health);
  receiver.handler = () => 422;
  await tenant.until({ status: "retry" }, 40);
  expect(await health()).toMatchObject({ state: "failing", next_probe_at: null });
  await act("pause");
});
