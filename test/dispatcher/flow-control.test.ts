import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { eventually, hang, startInstallation, startReceiver } from "../harness/index.ts";
import { subscribed } from "./flows.ts";

let weave;
beforeAll(async () => {
  weave = await startInstallation({ env: { WEAVE_DISPATCH_POLL_MS: "100" } });
});
afterAll(() => weave.stop());

const setUp = (handler?, overrides?) => subscribed(weave, handler, overrides);

const idsOf = (requests) => requests.map(({ headers }) => headers["webhook-id"]);
const drained = (health) => eventually(async () => (await health()).backlog === 0);

/** Shows that the dispatcher has been round since now, by sending another tenant's event. */
async function dispatcherHasTurned() {
  const { tenant, receiver } = await setUp();
  await tenant.emitMany(1);
  await receiver.received(1);
}

test("a dead receiver is only probed, with a different delivery each time, and ramps up once it answers", async () => {
  const { tenant, receiver, health } = await setUp(() => 503, {
    retry: { initial_seconds: 0.1, ceiling_seconds: 0.2 },
  });
  await tenant.emitMany(300);
  await eventually(
    async () =>
      (await health()).next_probe_at !== null && (await tenant.deliveries({ status: "leased" })).length === 0,
  );
  const beforeProbes = receiver.requests.length;
  expect(beforeProbes).toBeLessThan(60);
  expect(await health()).toMatchObject({ state: "failing", backlog: 300 });

  const probes = (await receiver.received(beforeProbes + 3)).slice(beforeProbes);
  expect(new Set(idsOf(probes)).size).toBe(probes.length);
  expect(probes[2].at - probes[0].at).toBeGreaterThan(1_000);

  let inFlight = 0;
  const concurrency = [];
  receiver.handler = async () => {
    concurrency.push(++inFlight);
    await new Promise((resolve) => setTimeout(resolve, 30));
    inFlight--;
    return 204;
  };
  await drained(health);
  expect(Math.max(...concurrency.slice(0, 8))).toBeLessThan(8);
  expect(Math.max(...concurrency)).toBeGreaterThan(16);
  // Being held back spent no attempt: there is one for each request, and no more.
  expect(
    await weave.db.sql("select from weave.attempts where tenant_id = $1", [tenant.tenant_id]),
  ).toHaveLength(receiver.requests.length);
  await eventually(async () =>
    expect(await health()).toMatchObject({ state: "healthy", next_probe_at: null }),
  );
});

test("behind an open breaker, deliveries past their give-up point are parked", async () => {
  const { tenant, health } = await setUp(() => 503, {
    retry: { initial_seconds: 0.1, give_up_seconds: 1.5 },
  });
  await tenant.emitMany(90);
  const codes = (await tenant.until({ status: "incident" }, 90)).map(
    ({ code, attempts }) => `${code} ${attempts > 0}`,
  );
  expect(new Set(codes)).toEqual(new Set(["RECEIVER_FAILURE true", "DELIVERY_EXPIRED false"]));
  expect(await health()).toMatchObject({ backlog: 0, open_incidents: 90 });
});

test("a fixed schedule is never held back by the breaker", async () => {
  const { tenant, receiver, health } = await setUp(() => 503, { retry: { delays_seconds: [0, 0] } });
  await tenant.emitMany(40);
  await tenant.until({ status: "incident" }, 40);
  expect(receiver.requests).toHaveLength(120);
  await eventually(async () =>
    expect(await health()).toMatchObject({
      state: "failing",
      next_probe_at: null,
      success_rate: 0,
      recent_attempts: 120,
    }),
  );
});

test("a rate limit holds across three dispatchers", async () => {
  const others = await Promise.all([weave.startDispatcher(), weave.startDispatcher()]);
  const { tenant, health } = await setUp(undefined, { rate_limit_per_second: 50 });
  await tenant.emitMany(200);
  await drained(health);

  const [{ busiest, seconds }] = await weave.db.sql(
    `select max(sends)::integer as busiest, extract(epoch from max(started_at) - min(started_at))::float8 as seconds
     from (select started_at, count(*) over (order by started_at range interval '1 second' preceding) as sends
           from weave.attempts where tenant_id = $1) windows`,
    [tenant.tenant_id],
  );
  // The allowance saved up is 50 ms; a claim's own duration blurs the edges of a window a little more.
  expect(busiest).toBeLessThanOrEqual(58);
  expect(seconds).toBeGreaterThan(3.9);
  const shares = await Promise.all(
    others.map((other) => other.metric('weave_attempts_total{outcome="ACK"}')),
  );
  expect(shares[0] + shares[1]).toBeGreaterThan(0);
  await Promise.all(others.map((other) => other.stop()));
});

test("a pause loses nothing, and its time does not count toward giving up", async () => {
  const { tenant, receiver, path, health } = await setUp(undefined, { retry: { give_up_seconds: 1.5 } });
  await tenant.ok("POST", `${path}/pause`);
  await tenant.emitMany(5);
  await eventually(async () => (await health()).oldest_age_seconds > 1.6);
  expect(await health()).toMatchObject({ state: "paused", pause_reason: "operator", backlog: 5 });
  expect(receiver.requests).toEqual([]);
  await tenant.ok("POST", `${path}/resume`);
  await tenant.until({ status: "delivered" }, 5);
});

test("health says when the last attempt was, however long ago, or that there has been none", async () => {
  const { tenant, health } = await setUp();
  expect(await health()).toMatchObject({ last_attempt_at: null });
  await tenant.emit();
  const [delivery] = await tenant.until({ status: "delivered" });
  const [{ started_at }] = await tenant.attempts(delivery);
  const at = await eventually(async () => (await health()).last_attempt_at ?? false);
  expect(Date.parse(at)).toBeGreaterThanOrEqual(Date.parse(started_at));

  await weave.db.sql(
    "update weave.attempt_tallies set minute = minute - interval '40 days' where tenant_id = $1",
    [tenant.tenant_id],
  );
  await weave.db.sql("select weave.prune_tallies(35)");
  expect(await health()).toMatchObject({ last_attempt_at: at, recent_attempts: 0 });
});

test("a 410 pauses a standard subscription, and no other", async () => {
  const retry = { delays_seconds: [0] };
  const standard = await setUp(() => 410, { retry });
  const plain = await setUp(() => 410, { retry, format: "plain" });
  await Promise.all([standard.tenant.emit(), plain.tenant.emit()]);
  await plain.tenant.until({ status: "incident" });
  await standard.tenant.until({ status: "retry" });
  await dispatcherHasTurned();
  expect(standard.receiver.requests).toHaveLength(1);
  expect(await standard.health()).toMatchObject({ state: "paused", pause_reason: "gone" });
  expect(await plain.health()).toMatchObject({ pause_reason: null });
});

test("pausing dispatch stops all sending until it is resumed", async () => {
  const { tenant, receiver, health } = await setUp();
  await weave.ok("POST", "/admin/dispatch/pause");
  await tenant.emit();
  await eventually(async () => (await health()).oldest_age_seconds > 0.5);
  expect(receiver.requests).toEqual([]);
  expect(await health()).toMatchObject({ state: "paused", pause_reason: "dispatch" });
  await weave.ok("POST", "/admin/dispatch/resume");
  await receiver.received(1);
});

test("operational events come once for each change of state, and never about themselves", async () => {
  const { tenant, receiver, path } = await setUp(() => 500, { retry: { delays_seconds: [0] } });
  const operator = await startReceiver(() => 500);
  onTestFinished(operator.stop);
  const kinds = ["failing", "parked", "recovered", "paused"].map((kind) => `weave.destination.${kind}`);
  await tenant.ok("PUT", `${tenant.T}/operational-events`, {
    scope: { project: "default", environment: "default" },
  });
  const inbox = await tenant.subscribeByUrl(operator, {
    event_types: kinds,
    retry: { delays_seconds: [0, 0, 0] },
  });

  await tenant.emitMany(20);
  await tenant.until({ status: "incident", event_type: "thing.happened" }, 20);
  receiver.handler = () => 204;
  await tenant.ok("POST", `${tenant.E}/deliveries/retry`, { event_type: "thing.happened" });
  await tenant.until({ status: "delivered" }, 20);
  await tenant.ok("POST", `${path}/pause`);
  await tenant.ok("POST", `${path}/pause`);

  const parked = await tenant.until({ status: "incident", subscription_id: inbox.id }, 4);
  expect(parked.map(({ event_type }) => event_type).sort()).toEqual(kinds.toSorted());
  expect(await tenant.deliveries()).toHaveLength(24);
  expect(JSON.parse(operator.requests.at(-1).text).data).toMatchObject({
    subscription: path.split("/").at(-1),
    environment: "default",
  });
});

test("ten deliveries for a healthy receiver pass 10,000 for a hanging one in the same environment", async () => {
  const { tenant, receiver, path } = await setUp(hang, { event_types: ["stuck.*"], timeout_seconds: 30 });
  const healthy = await startReceiver();
  onTestFinished(healthy.stop);
  await tenant.subscribeByUrl(healthy, { event_types: ["fine.*"] });
  await tenant.emitMany(10_000, "stuck.thing");
  await receiver.received(1);
  await tenant.emitMany(10, "fine.thing");
  await healthy.received(10);
  // The backlog stays in the database: the process holds only the subscription's first small window.
  expect(receiver.requests.length).toBeLessThanOrEqual(8);
  await tenant.until({ status: "leased" }, receiver.requests.length);
  await tenant.ok("POST", `${path}/pause`);
});

test("ten incidents and ten far-future retries do not hide a due delivery", async () => {
  const { tenant, receiver } = await setUp(() => 400, { name: "one", retry: { delays_seconds: [] } });
  await tenant.emitMany(10);
  await tenant.until({ status: "incident" }, 10);
  await tenant.subscribeByUrl(receiver, { name: "one", retry: { delays_seconds: [86_400] } });
  await tenant.emitMany(10);
  await tenant.until({ status: "retry" }, 10);
  receiver.handler = () => 204;
  await tenant.emitMany(1);
  await tenant.until({ status: "delivered" });
});

test.each([
  [429, "120", 120, 144],
  [503, "a date", 598, 720],
  [503, "-1", 5, 6],
  [429, "abc", 5, 6],
  [503, "999999999", 3_600, 3_600],
])("%i with Retry-After %s waits from %i to %i seconds", async (status, header, least, most) => {
  const value = () => (header === "a date" ? new Date(Date.now() + 600_000).toUTCString() : header);
  const { tenant } = await setUp(
    (_, response) => void response.writeHead(status, { "retry-after": value() }).end(),
  );
  await tenant.emit();
  const [delivery] = await tenant.until({ status: "retry" });
  const [{ finished_at }] = await tenant.attempts(delivery);
  const seconds = (Date.parse(delivery.next_attempt_at) - Date.parse(finished_at)) / 1000;
  expect(seconds).toBeGreaterThanOrEqual(least);
  expect(seconds).toBeLessThanOrEqual(most);
});

test("a URL's path and query arrive as typed", async () => {
  const { tenant, receiver } = await setUp();
  for (const target of ["/hook/", "/a%2Fb?x=1&x=2", ""])
    await tenant.subscribeByUrl(receiver, { url: receiver.url + target });
  await tenant.emit();
  expect((await receiver.received(4)).map(({ url }) => url).sort()).toEqual([
    "/",
    "/a%2Fb?x=1&x=2",
    "/hook",
    "/hook/",
  ]);
});
