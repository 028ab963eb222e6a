import { routes } from "@weave-outbox/core";
import { beforeAll, expect, test } from "vitest";
import { startReceiver } from "../harness/index.ts";
import { noRetries, sharedInstallation } from "../harness/scenario.ts";

const weave = sharedInstallation();
let receiver;
let own;
let incidents;

beforeAll(async () => {
  receiver = await startReceiver(() => 503);
  for (const name of ["mine", "theirs"]) await weave.subscribeByUrl(receiver, { name, ...noRetries });
  await weave.emit();
  incidents = Object.fromEntries(
    (await weave.until({ status: "incident" }, 2)).map((one) => [one.subscription_name, one]),
  );
  const home = { project: "default", environment: "default" };
  own = weave.at(await weave.member([{ role: "operator", resources: ["mine"] }], home));
  receiver.handler = () => 204;
  return receiver.stop;
});

const pathOf = (template, id) => template.replace("{id}", id).replace(/\{\w+\}/g, "default");

/** The routes that answer this token with anything but a refusal, when their path names one of these. */
async function routesOpenFor(ids, isTried) {
  const open = new Set();
  for (const [name, [method, template]] of Object.entries(routes).filter(([, route]) => isTried(...route))) {
    for (const id of ids) {
      const { status } = await own.request(method, pathOf(template, id), method === "GET" ? undefined : {});
      if (status !== 403 && status !== 404) open.add(name);
    }
  }
  return [...open];
}

test("it reaches nothing of another subscription, and no event's data", async () => {
  const { id, subscription_id, event_id } = incidents.theirs;
  expect(
    await routesOpenFor([id, subscription_id, "theirs", event_id], (_, path) => path.includes("{id}")),
  ).toEqual([]);
  for (const filter of [{ subscription: "theirs" }, { subscription_id }]) {
    expect(await own.deliveries(filter)).toEqual([]);
    expect((await own.ok("POST", `${own.E}/deliveries/close`, filter)).processed).toBe(0);
  }
});

test("it lists its parked deliveries and has them sent again", async () => {
  expect(await own.deliveries({ status: "incident" })).toEqual([incidents.mine]);
  expect(await own.deliveries({ event_id: incidents.mine.event_id })).toEqual([incidents.mine]);
  for (const list of ["subscriptions", "subscription-health"]) {
    expect((await own.ok("GET", `${own.E}/${list}`)).items).toMatchObject([{ name: "mine" }]);
  }
  expect((await own.ok("POST", `${own.E}/deliveries/retry`)).processed).toBe(1);
  await own.until({ status: "delivered" });
  expect(await weave.deliveries({ status: "incident" })).toEqual([incidents.theirs]);
});

test("recovery is all that it can do, and what it reads is its own and holds no secret", async () => {
  const writes = await routesOpenFor(["mine"], (method) => method !== "GET");
  expect(writes.sort()).toEqual([
    "closeDeliveries",
    "hastenDeliveries",
    "replaySubscription",
    "retryDeliveries",
  ]);
  for (const [, template] of Object.values(routes).filter(([method]) => method === "GET")) {
    expect((await own.request("GET", pathOf(template, "mine"))).text, template).not.toMatch(/theirs|whsec_/);
  }
});
