import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "@weave-outbox/local-postgres";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventually, startInstallation, startReceiver } from "../harness/index.ts";
import { inRepository, requireProgram, startServer, testFolder } from "./programs.ts";

vi.setConfig({ testTimeout: 120_000 });

const portOf = ({ url }) => new URL(url).port;

/** The shipped configuration, with our ports in it. */
async function startNginx(program, [first, second]) {
  const folder = testFolder();
  const ports = { 8080: await freePort(), 8081: portOf(first), 8082: portOf(second) };
  const site = readFileSync(inRepository("deploy/nginx/weave.conf"), "utf8");
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  writeFileSync(
    path.join(folder, "nginx.conf"),
    `daemon off;
    pid nginx.pid;
    events {}
    http {
      access_log off;
      ${temporary.map((kind) => `${kind}_temp_path ${kind};`).join("\n")}
      ${site.replace(/808\d/g, (port) => ports[port])}
    }`,
  );
  await startServer(program, ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], ports[8080]);
  return `http://127.0.0.1:${ports[8080]}`;
}

/** Posts events from several callers. `stop` answers the accepted ids and every other status. */
function startLoad(url, token) {
  const accepted = [];
  const refusals = [];
  let running = true;
  const callers = Array.from({ length: 8 }, async () => {
    while (running) {
      const response = await fetch(url, {
        method: "POST",
        headers: { authorization: `Bearer ${token}` },
        body: JSON.stringify({ type: "order.placed", data: {} }),
      });
      const text = await response.text();
      if (response.status === 202) accepted.push(JSON.parse(text).id);
      else refusals.push(response.status);
      await sleep(20);
    }
  });
  async function stop() {
    running = false;
    await Promise.all(callers);
    return { accepted, refusals };
  }
  onTestFinished(stop);
  return { stop };
}

test("restarting every replica in turn under load loses and repeats nothing", async (context) => {
  const program = requireProgram(context, "nginx");
  const weave = await startInstallation();
  onTestFinished(weave.stop);
  const [secondApi, secondDispatcher] = await Promise.all([weave.startApi(), weave.startDispatcher()]);
  // Slow enough that each dispatcher is stopped with sends in flight.
  const receiver = await startReceiver(() => sleep(100, 204));
  onTestFinished(receiver.stop);
  // With one attempt allowed, a single send cut short would be an incident.
  await weave.subscribeByUrl(receiver, { retry: { delays_seconds: [] } });
  const balancer = await startNginx(program, [weave.api, secondApi]);
  const load = startLoad(`${balancer}${weave.E}/events`, weave.token);

  const working = (replica, sample) => eventually(async () => (await replica.metric(sample)) >= 20);
  for (const [api, dispatcher] of [
    [weave.api, weave.dispatcher],
    [secondApi, secondDispatcher],
  ]) {
    await working(api, "weave_events_accepted_total");
    expect(await api.stop()).toBe(0);
    await working(await weave.startApi({ WEAVE_PORT: portOf(api) }), "weave_events_accepted_total");

    await eventually(async () => (await dispatcher.metric("weave_send_slots_in_use")) > 0);
    expect(await dispatcher.stop()).toBe(0);
    await working(await weave.startDispatcher(), 'weave_attempts_total{outcome="ACK"}');
  }
  const { accepted, refusals } = await load.stop();

  // nginx does not repeat a POST that it wrote to a connection just as the replica closed it.
  expect(refusals.filter((status) => status !== 502)).toEqual([]);
  expect(refusals.length).toBeLessThan(accepted.length / 20);
  await eventually(async () => (await weave.db.sql("select from weave.queue limit 1")).length === 0);
  const received = receiver.requests.map(({ headers }) => headers["webhook-id"]);
  expect(received.sort()).toEqual(accepted.sort());
  expect(await weave.deliveries({ status: "incident" })).toEqual([]);
});
