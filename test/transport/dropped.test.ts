import { expect, onTestFinished, test } from "vitest";
import { eventually, startInstallation } from "../harness/index.ts";
import { noRetries, sharedInstallation } from "../harness/scenario.ts";
import { noContent, rawServer } from "./rig.ts";

const weave = sharedInstallation();
const slowBackoff = {
  retry: { initial_seconds: 100, factor: 10, ceiling_seconds: 3_600, give_up_seconds: 86_400 },
};
const diesOnReuse = (socket, n) => (n === 1 ? socket.write(noContent) : socket.destroy());
// Long enough that even a fixed schedule reuses the connection on a slow machine.
const keptAWhile = "HTTP/1.1 204 No Content\r\nKeep-Alive: timeout=60\r\n\r\n";

async function deliverOne(tenant) {
  const { id } = await tenant.emit();
  const [delivery] = await tenant.until({ event_id: id, status: "delivered" });
  return delivery;
}

test("a request that dies on a reused connection is recorded, repeated at once, and counts as no failure", async () => {
  const own = await startInstallation();
  onTestFinished(own.stop);
  const server = await rawServer(diesOnReuse);
  await own.subscribeByUrl(server, { name: "shop", ...slowBackoff });
  await deliverOne(own);
  expect(await own.attempts(await deliverOne(own))).toMatchObject([
    { outcome: "ACK_UNKNOWN", reason: "reset" },
    { outcome: "ACK" },
  ]);
  expect(server.sockets).toHaveLength(2);

  await eventually(async () => (await own.dispatcher.metric('weave_attempts_total{outcome="ACK"}')) === 2);
  const metrics = await (await fetch(`${own.dispatcher.metricsUrl}/metrics`)).text();
  expect(metrics).not.toMatch(/^weave_attempts_total\{outcome="(?!ACK").* [1-9]/m);
  await own.dispatcher.stop();
  expect(
    await own.db.sql(
      "select sum(acknowledged)::int acknowledged, sum(failed)::int failed from weave.attempt_tallies",
    ),
  ).toEqual([{ acknowledged: 2, failed: 0 }]);
});

test("an event that kills every connection is repeated once, on a new one, and then waits its first back-off", async () => {
  const tenant = await weave.newTenant();
  const waiting = [];
  const server = await rawServer((socket) => {
    if (server.requests.at(-1).includes("poison")) socket.destroy();
    else if (waiting.push(socket) === 3) for (const each of waiting) each.write(noContent);
  });
  await tenant.subscribeByUrl(server, slowBackoff);
  await tenant.emitMany(3);
  await tenant.until({ status: "delivered" }, 3);

  await tenant.emit("poison");
  const delivery = await eventually(async () => {
    const [found] = await tenant.deliveries({ status: "retry" });
    return found?.attempts === 2 && found;
  });
  expect(await tenant.attempts(delivery)).toMatchObject([
    { outcome: "ACK_UNKNOWN" },
    { outcome: "DELIVERY_FAILED", reason: "reset" },
  ]);
  expect(server.sockets).toHaveLength(4);
  expect(Date.parse(delivery.next_attempt_at) - Date.now()).toBeLessThanOrEqual(120_000);
  const flows = await weave.db.sql("select failures from weave.flows where tenant_id = $1", [
    tenant.tenant_id,
  ]);
  expect(flows).toEqual([{ failures: 1 }]);
});

test("on a fixed schedule it is a failure, and is not repeated", async () => {
  const tenant = await weave.newTenant();
  const server = await rawServer((socket, n) => (n === 1 ? socket.write(keptAWhile) : socket.destroy()));
  await tenant.subscribeByUrl(server, noRetries);
  await deliverOne(tenant);
  await tenant.emit();
  const [delivery] = await tenant.until({ status: "incident" });
  expect(await tenant.attempts(delivery)).toMatchObject([{ outcome: "DELIVERY_FAILED", reason: "reset" }]);
  expect(server.requests).toHaveLength(2);
});
