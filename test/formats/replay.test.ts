import { verify } from "@weave-outbox/receiver";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { eventually, startInstallation, startReceiver } from "../harness/index.ts";

const weave = await startInstallation();
afterAll(() => weave.stop());

const noRetries = { retry: { delays_seconds: [] } };

async function receiverAnswering(status: number) {
  const receiver = await startReceiver(() => status);
  onTestFinished(receiver.stop);
  return receiver;
}

test("one customer's retry of everything sends nothing to another", async () => {
  const { T, ok } = await weave.newTenant();
  async function customerWithIncident(name: string) {
    const receiver = await receiverAnswering(500);
    await ok("POST", `${T}/projects`, { name });
    await ok("POST", `${T}/projects/${name}/environments`, { name: "live" });
    const E = `${T}/projects/${name}/environments/live`;
    await ok("POST", `${E}/subscriptions`, {
      name: "hook",
      url: receiver.url,
      event_types: ["*"],
      ...noRetries,
    });
    await ok("POST", `${E}/events`, { type: "a.b", data: {} });
    const states = async () =>
      (await ok("GET", `${E}/deliveries`)).items.map((item) => [item.status, item.attempts]);
    await eventually(async () => expect(await states()).toEqual([["incident", 1]]));
    receiver.handler = () => 204;
    return { E, receiver, states };
  }
  const [one, other] = await Promise.all(["cus_1", "cus_2"].map(customerWithIncident));

  expect(await ok("POST", `${one.E}/deliveries/retry`, {})).toMatchObject({ processed: 1 });
  await eventually(async () => expect(await one.states()).toEqual([["delivered", 2]]));
  expect(await other.states()).toEqual([["incident", 1]]);
  expect(other.receiver.requests).toHaveLength(1);
});

test("resending twice in turn makes two more requests and attempts, with the same event id", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await receiverAnswering(204)];
  await tenant.subscribeByUrl(receiver, { format: "plain" });
  const { id } = await tenant.emit();
  const [delivery] = await tenant.until({ status: "delivered" });
  for (const count of [2, 3]) {
    await tenant.ok("POST", `${tenant.E}/deliveries/${delivery.id}/resend`, {});
    await eventually(async () => (await tenant.attempts(delivery)).length === count);
  }
  const attempts = await tenant.attempts(delivery);
  expect(attempts.map(({ outcome }) => outcome)).toEqual(["ACK", "ACK", "ACK"]);
  expect(receiver.requests.map(({ headers }) => [headers["event-id"], headers["delivery-id"]])).toEqual(
    attempts.map((attempt) => [id, attempt.id]),
  );
});

test("a new URL and a rotated secret apply to the very next event", async () => {
  const [tenant, old, moved] = [
    await weave.newTenant(),
    await receiverAnswering(204),
    await receiverAnswering(204),
  ];
  const { name, secret: oldSecret } = await tenant.subscribeByUrl(old);
  await tenant.emit();
  await tenant.until({ status: "delivered" });

  await tenant.subscribeByUrl(moved, { name });
  const { secret } = await tenant.ok("POST", `${tenant.E}/subscriptions/${name}/secret/rotate`, {
    overlap_seconds: 0,
  });
  const { id } = await tenant.emit();
  const [request] = await moved.received();
  expect(verify(request, { secret }).id).toBe(id);
  expect(() => verify(request, { secret: oldSecret })).toThrow(/does not match/);
  expect(old.requests).toHaveLength(1);
});

test("what was parked at a mistyped URL reaches the mended one once, however often it is replayed", async () => {
  const [tenant, wrong, right] = [
    await weave.newTenant(),
    await receiverAnswering(404),
    await receiverAnswering(204),
  ];
  const { name, secret } = await tenant.subscribeByUrl(wrong, noRetries);
  const { id } = await tenant.emit();
  await tenant.until({ status: "incident" });

  await tenant.subscribeByUrl(right, { name });
  const replay = () => tenant.ok("POST", `${tenant.E}/subscriptions/${name}/replay`, {});
  await replay();
  await tenant.until({ status: "delivered" });
  expect(await replay()).toMatchObject({ processed: 0 });
  expect(right.requests.map((request) => verify(request, { secret }).id)).toEqual([id]);
});
