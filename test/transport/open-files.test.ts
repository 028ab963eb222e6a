import net from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { seedCustomers, seedEvents } from "../bench/rig/seeding.ts";
import { requireProgram } from "../deploy/programs.ts";
import { eventually, hang, startInstallation, startWeave, weaveBin } from "../harness/index.ts";
import { acknowledged, dnsServerOf, receiverOf, transportOf } from "./rig.ts";

const failing = (code) => () => new net.Socket().destroy(Object.assign(new Error(code), { code }));

test.each(["EMFILE", "ENFILE", "EADDRNOTAVAIL"])("%s is our fault, and is logged once", async (code) => {
  const { post, logged } = transportOf({ dial: failing(code) });
  for (const _ of [1, 2]) expect(await post("https://hooks.test")).toMatchObject({ kind: "unavailable" });
  expect(logged).toEqual([expect.stringContaining(code)]);
});

test("an IPv6 address on a machine without IPv6 is a failure to connect", async () => {
  const { post } = transportOf({ dial: failing("EADDRNOTAVAIL") });
  expect(await post("https://[::1]")).toMatchObject({ kind: "failed", reason: "connect" });
});

test("an idle connection makes room for a new one, and a busy one does not", async () => {
  const [quick, slow] = [await receiverOf(), await receiverOf(hang)];
  const { post } = transportOf({ maxConnections: 1 });
  expect(await post(quick.url)).toMatchObject(acknowledged);
  void post(slow.url);
  await slow.received();
  expect(await post(quick.url)).toMatchObject({ kind: "unavailable" });
});

test("a name with many silent addresses holds few sockets, and its last address is reached", async () => {
  const receiver = await receiverOf();
  const silent = [];
  let mostHeld = 0;
  const { post } = transportOf({
    spareSockets: 1,
    resolve: async () => [5, 4, 3, 2, 1].map((n) => `127.0.0.${n}`),
    dial(address) {
      mostHeld = Math.max(mostHeld, silent.filter(({ destroyed }) => !destroyed).length + 1);
      return address === "127.0.0.1" ? undefined : silent[silent.push(new net.Socket()) - 1];
    },
  });
  expect(await post(`http://many.test:${receiver.port}`)).toMatchObject(acknowledged);
  expect(mostHeld).toBe(2);
  expect(silent.map(({ destroyed }) => destroyed)).toEqual([true, true, true, true]);
});

test("with 1,024 open files, 3,000 origins all get their deliveries, and no attempt fails", async (context) => {
  const launcher = [requireProgram(context, "prlimit"), "--nofile=1024", process.execPath, weaveBin];
  const dns = await dnsServerOf(() => ["127.0.0.1"]);
  const receiver = await receiverOf(undefined, { keepAliveTimeout: 60_000 });
  const weave = await startInstallation({ dispatcher: false, env: dns.env });
  onTestFinished(weave.stop);
  const urls = Array.from({ length: 3_000 }, (_, n) => `http://customer-${n}.test:${receiver.port}/hook`);
  await seedEvents(weave.db, await seedCustomers(weave, weave.tenant_id, urls.length, urls), 2);

  const dispatcher = await startWeave("dispatcher", weave.settings, { launcher });
  onTestFinished(dispatcher.kill);
  await receiver.received(6_000, { timeoutMs: 50_000 });
  await eventually(async () => (await dispatcher.metric('weave_attempts_total{outcome="ACK"}')) === 6_000);
  expect(await weave.db.sql("select from weave.attempts where outcome <> 'ACK'")).toEqual([]);
  expect(await dispatcher.metric("weave_send_slots")).toBe(768);
  expect(dispatcher.output()).not.toContain('"level":"error"');
});
