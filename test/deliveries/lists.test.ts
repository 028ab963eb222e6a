import { beforeAll, expect, test } from "vitest";
import { eventually, hang, startReceiver } from "../harness/index.ts";
import { addEnvironment, noRetries, sharedInstallation } from "../harness/scenario.ts";

// The hanging sends must stay leased for as long as the tests run.
const weave = sharedInstallation({
  env: {
    WEAVE_DISPATCH_HTTP_MS: "300000",
    WEAVE_DISPATCH_ATTEMPT_MS: "400000",
    WEAVE_DISPATCH_LEASE_MS: "500000",
  },
});
const statuses = ["pending", "leased", "retry", "delivered", "incident"];
let all;

async function everyPage(base, query) {
  const found = [];
  let cursor;
  do {
    const page = await weave.ok(
      "GET",
      `${base}?${new URLSearchParams({ ...query, limit: 3, ...(cursor && { cursor }) })}`,
    );
    found.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return found;
}

/** In each of two projects, a subscription named for each status, whose deliveries end up in it. */
beforeAll(async () => {
  const receiver = await startReceiver(({ url }) =>
    url === "/leased" ? hang() : url === "/delivered" ? 204 : 400,
  );
  const options = { retry: { retry: { delays_seconds: [3_600] } }, incident: noRetries };
  for (const place of [weave, await addEnvironment(weave, "live", "other")]) {
    for (const name of [...statuses, "delivered"]) {
      await place.subscribeByUrl(receiver, { name, url: `${receiver.url}/${name}`, ...options[name] });
      if (name === "pending") await place.ok("POST", `${place.E}/subscriptions/pending/pause`);
      if (name === "incident") await place.emit("order.made");
    }
    await place.emit("order.paid");
    for (const status of statuses) await place.until({ status }, 2);
    await place.ok("POST", `${place.E}/deliveries/close`, { event_type: "order.made" });
  }
  all = (await weave.ok("GET", `${weave.T}/deliveries`)).items;
  return receiver.stop;
});

test("deliveries come newest first, each with the status that its receiver caused", () => {
  expect(all).toHaveLength(20);
  expect(all.map(({ id }) => id)).toEqual(
    all
      .map(({ id }) => id)
      .sort()
      .reverse(),
  );
  expect(all.map(({ status }) => status)).toEqual(all.map(({ subscription_name }) => subscription_name));
});

test("every filter, alone and with each status, pages through exactly its matches", async () => {
  const oldest = all.at(-1);
  const { created_at } = all[12];
  const equal = (field, value, name = field) => [{ [name]: value }, (one) => one[field] === value];
  const filters = [
    [{}, () => true],
    equal("subscription_id", oldest.subscription_id),
    equal("subscription_name", "delivered", "subscription"),
    equal("event_id", oldest.event_id),
    equal("event_type", "order.paid"),
    [
      { subscription: "delivered", event_type: "order.made" },
      (one) => one.status === "delivered" && one.event_type === "order.made",
    ],
    [{ since: created_at }, (one) => one.created_at >= created_at],
    [{ until: created_at }, (one) => one.created_at < created_at],
    [{ code: "RECEIVER_FAILURE" }, (one) => one.status === "incident"],
    [{ closed: true }, (one) => one.closed_at !== null],
    [{ closed: false }, (one) => one.status === "incident" && one.closed_at === null],
  ];
  for (const [base, inScope] of [
    [weave.T, all],
    [weave.E, all.filter(({ environment_id }) => environment_id === weave.environment_id)],
  ]) {
    for (const [filter, matches] of filters) {
      for (const narrowing of [{}, ...statuses.map((status) => ({ status }))]) {
        const query = { ...filter, ...narrowing };
        const expected = inScope.filter(
          (one) => matches(one) && (narrowing.status ?? one.status) === one.status,
        );
        expect(await everyPage(`${base}/deliveries`, query), JSON.stringify(query)).toEqual(expected);
      }
    }
  }
});

test("health shows each subscription's backlog, incidents and recent attempts", async () => {
  const health = (name) => weave.ok("GET", `${weave.E}/subscriptions/${name}/health`);
  await eventually(async () => {
    expect(await Promise.all(["pending", "retry", "delivered", "incident"].map(health))).toMatchObject([
      {
        state: "paused",
        pause_reason: "operator",
        backlog: 2,
        oldest_age_seconds: expect.any(Number),
        success_rate: null,
      },
      { state: "degraded", backlog: 2, open_incidents: 0, recent_attempts: 2, success_rate: 0 },
      {
        state: "healthy",
        backlog: 0,
        oldest_age_seconds: null,
        success_rate: 1,
        mean_latency_ms: expect.any(Number),
      },
      { state: "degraded", backlog: 0, open_incidents: 1 },
    ]);
  });
  const names = async (base) =>
    (await everyPage(`${base}/subscription-health`, {})).map(({ name }) => name).sort();
  expect(await names(weave.E)).toEqual(statuses.toSorted());
  expect(await names(weave.T)).toEqual([...statuses, ...statuses].sort());
});

test("a subscription name that does not exist is refused, not taken for one with nothing to show", async () => {
  expect((await weave.request("GET", `${weave.E}/deliveries?subscription=nobody`)).status).toBe(404);
  expect(
    (await weave.request("POST", `${weave.T}/deliveries/retry`, { subscription: "nobody" })).status,
  ).toBe(404);
});
