import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { NameResolver } from "@weave-outbox/dispatcher";
import { expect, onTestFinished, test } from "vitest";
import { eventually, hang, startInstallation } from "../harness/index.ts";
import { noRetries } from "../harness/scenario.ts";
import { dnsServerOf, receiverOf, transportOf } from "./rig.ts";

const inKubernetes = "search shop.svc.cluster.test svc.cluster.test. cluster.test\noptions edns0 ndots:5\n";

async function resolverOf(lookUp, files = {}) {
  const dns = await dnsServerOf(lookUp);
  const resolver = new NameResolver([dns.address], () => ({ hosts: "", resolvConf: "", ...files }));
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  onTestFinished(() => ending.abort());
  const resolve = (name, signal = ending.signal) => resolver.resolve(name, signal);
  const namesAsked = () => [...new Set(dns.asked.map(({ name }) => name))];
  return { dns, resolver, resolve, namesAsked };
}

test("the hosts file and localhost need no DNS server", async () => {
  const hosts =
    "\uFEFF10.0.0.1\tBilling billing.test # not.this\r\n\r\n#10.0.0.2 billing\r\nfd00::1 billing\r\n";
  const { resolve, namesAsked } = await resolverOf(() => "NXDOMAIN", { hosts });
  expect(await resolve("billing")).toEqual(["10.0.0.1", "fd00::1"]);
  expect(await resolve("billing.test.")).toEqual(["10.0.0.1"]);
  expect(await resolve("localhost")).toEqual(["127.0.0.1", "::1"]);
  expect(await resolve("app.localhost")).toEqual(["127.0.0.1", "::1"]);
  await expect(resolve("not.this")).rejects.toMatchObject({ code: "ENOTFOUND" });
  expect(namesAsked()).toEqual(["not.this"]);
});

test.each([
  ["billing", inKubernetes, ["billing.shop.svc.cluster.test"]],
  ["mail.ops", inKubernetes, ["mail.ops.shop.svc.cluster.test", "mail.ops.svc.cluster.test"]],
  [
    "hooks.test",
    inKubernetes,
    [
      "hooks.test.shop.svc.cluster.test",
      "hooks.test.svc.cluster.test",
      "hooks.test.cluster.test",
      "hooks.test",
    ],
  ],
  ["hooks.test.", inKubernetes, ["hooks.test"]],
  ["hooks.test", "search svc.cluster.test", ["hooks.test"]],
  ["mail.ops", "search old.test\ndomain svc.cluster.test", ["mail.ops", "mail.ops.svc.cluster.test"]],
])("%s is searched for in the order that resolv.conf gives: %#", async (name, resolvConf, expected) => {
  const lookUp = (asked) => (asked === expected.at(-1) ? ["fd00::7", "10.0.0.7"] : "NXDOMAIN");
  const { resolve, namesAsked } = await resolverOf(lookUp, { resolvConf });
  expect(await resolve(name)).toEqual(["10.0.0.7", "fd00::7"]);
  expect(namesAsked()).toEqual(expected);
});

test("a name resolves though its server never answers for IPv6", async () => {
  const { resolve } = await resolverOf((_, type) => (type === "A" ? ["10.0.0.7"] : hang()));
  expect(await resolve("hooks.test")).toEqual(["10.0.0.7"]);
});

test("a slow name resolves after many quick ones", async () => {
  const { dns, resolve } = await resolverOf((name) => sleep(name === "slow.test" ? 1_200 : 0, ["10.0.0.7"]));
  for (let n = 0; n < 20; n++) await resolve(`quick-${n}.test`);
  expect(await resolve("slow.test")).toEqual(["10.0.0.7"]);
  expect(dns.asked.filter(({ name }) => name === "slow.test")).toHaveLength(2);
});

test("a name resolves while a thousand others hang", async () => {
  const { resolve, namesAsked } = await resolverOf((name) => (name === "hooks.test" ? ["10.0.0.7"] : hang()));
  let ended = 0;
  for (let n = 1; n <= 1_000; n++) {
    resolve(`hangs-${n}.test`).catch(() => ended++);
    if (n % 50 === 0) await eventually(() => namesAsked().length === n, { intervalMs: 1 });
  }
  expect(await resolve("hooks.test")).toEqual(["10.0.0.7"]);
  expect(ended).toBe(0);
});

test("a lookup is shared, and ends only when nobody wants it", async () => {
  const { dns, resolve } = await resolverOf((name) => (name === "hangs.test" ? hang() : ["10.0.0.7"]));
  const impatient = new AbortController();
  const lookups = [resolve("hooks.test", impatient.signal), resolve("hooks.test")];
  const hanging = resolve("hangs.test", impatient.signal);
  impatient.abort();
  await expect(hanging).rejects.toMatchObject({ code: "ECANCELLED" });
  expect(await Promise.all(lookups)).toEqual([["10.0.0.7"], ["10.0.0.7"]]);
  expect(dns.asked.filter(({ name }) => name === "hooks.test")).toHaveLength(2);
});

test("a failing name is the receiver's fault, and a DNS server that is down is ours", async () => {
  const { dns, resolver } = await resolverOf(() => "SERVFAIL");
  const { post, logged } = transportOf({ resolver });
  expect(await post("https://hooks.test")).toMatchObject({ kind: "failed", reason: "dns" });
  dns.stop();
  expect(await post("https://hooks.test")).toMatchObject({ kind: "unavailable" });
  expect(logged).toEqual(["no DNS server can be reached"]);
});

test("one customer's 64 hanging names leave another's deliveries undisturbed", async () => {
  const dns = await dnsServerOf((name) => (name.startsWith("hangs-") ? hang() : ["127.0.0.1"]));
  const weave = await startInstallation({ env: dns.env });
  onTestFinished(weave.stop);
  const [healthy, receiver] = [await weave.newTenant(), await receiverOf()];
  for (let n = 0; n < 64; n++) await weave.subscribeByUrl({ url: `https://hangs-${n}.test` }, noRetries);
  for (let n = 0; n < 8; n++) {
    await healthy.subscribeByUrl({ url: `http://fine-${n}.test:${receiver.port}` }, noRetries);
  }

  await weave.emit();
  await eventually(() => new Set(dns.asked.map(({ name }) => name)).size === 64);
  await healthy.emit();
  const delivered = await healthy.until({ status: "delivered" }, 8);
  expect(await weave.deliveries({ status: "leased" })).toHaveLength(64);
  for (const delivery of delivered)
    expect(await healthy.attempts(delivery)).toMatchObject([{ outcome: "ACK" }]);

  const [parked] = await weave.until({ status: "incident" }, 64);
  expect(await weave.attempts(parked)).toMatchObject([{ outcome: "DELIVERY_FAILED", reason: "dns" }]);
});
