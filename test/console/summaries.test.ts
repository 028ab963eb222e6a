import { afterAll, beforeAll, expect, test } from "vitest";
import { eventually, startInstallation, startReceiver } from "../harness/index.ts";

let weave;
let receiver;
beforeAll(async () => {
  receiver = await startReceiver(({ url }) => Number(url.slice(1)));
  weave = await startInstallation();
  const retry = { delays_seconds: [] };
  await weave.subscribeByUrl(receiver, { name: "good", url: `${receiver.url}/204`, retry });
  await weave.subscribeByUrl(receiver, { name: "bad", url: `${receiver.url}/400`, retry });
  await weave.emitMany(3);
  await weave.until({ status: "delivered" }, 3);
  await weave.until({ status: "incident" }, 3);
});
afterAll(() => Promise.all([weave.stop(), receiver.stop()]));

const read = (path, token?) => weave.ok("GET", weave.E + path, undefined, token);

test("statistics count attempts by outcome, for the subscriptions that the token may read", async () => {
  await eventually(async () =>
    expect(await read("/statistics")).toMatchObject({ acknowledged: 3, failed: 3 }),
  );
  expect(await read("/statistics?subscription=bad")).toMatchObject({ acknowledged: 0, failed: 3 });
  await expect(read("/statistics?subscription=absent")).rejects.toThrow("WV-NOT-FOUND");
  const { token } = await weave.member([{ role: "viewer", resources: ["good"] }]);
  expect(await read("/statistics", token)).toMatchObject({ acknowledged: 3, failed: 0 });
});

test("each tally falls in its own bucket, and only in the periods that reach it", async () => {
  const tenant = await weave.newTenant();
  const { destination_id } = await tenant.subscribeByUrl(receiver);
  const [{ minute }] = await weave.db.sql(
    `insert into weave.attempt_tallies
       (tenant_id, environment_id, subscription_id, minute, acknowledged, failed, total_duration_ms)
     values ($1, $2, $3, date_trunc('minute', now()) - interval '5 hours', 6, 2, 100),
            ($1, $2, $3, date_trunc('minute', now()) - interval '3 days', 2, 0, 400)
     returning minute`,
    [tenant.tenant_id, tenant.environment_id, destination_id],
  );
  const over = (period) => tenant.ok("GET", `${tenant.E}/statistics?period=${period}`);
  expect(await over("hour")).toMatchObject({ acknowledged: 0, failed: 0, buckets: { length: 61 } });
  expect(await over("week")).toMatchObject({ acknowledged: 8, failed: 2, mean_latency_ms: 50 });
  const start = new Date(minute - (minute % 1_800_000)).toISOString();
  expect((await over("day")).buckets.filter(({ acknowledged }) => acknowledged > 0)).toEqual([
    { start, acknowledged: 6, failed: 2, mean_latency_ms: 12.5 },
  ]);
});

test.each([
  ["hour", "1 hour"],
  ["day", "24 hours"],
  ["week", "168 hours"],
])("the last %s is counted whole, and no further back", async (period, length) => {
  const tenant = await weave.newTenant();
  const { destination_id } = await tenant.subscribeByUrl(receiver);
  await weave.db.sql(
    `insert into weave.attempt_tallies
       (tenant_id, environment_id, subscription_id, minute, acknowledged, failed, total_duration_ms)
     values ($1, $2, $3, date_trunc('minute', now() + '10 seconds') - $4::interval, 1, 0, 0),
            ($1, $2, $3, date_trunc('minute', now() - interval '1 minute') - $4::interval, 0, 1, 0)`,
    [tenant.tenant_id, tenant.environment_id, destination_id, length],
  );
  const statistics = await tenant.ok("GET", `${tenant.E}/statistics?period=${period}`);
  expect(statistics).toMatchObject({ acknowledged: 1, failed: 0 });
});

test("open incidents are grouped by subscription and cause", async () => {
  const [latest, older] = await weave.deliveries({ status: "incident" });
  await weave.ok("POST", `${weave.E}/deliveries/${older.id}/close`);
  expect((await read("/incident-groups")).groups).toMatchObject([
    {
      subscription: "bad",
      code: "RECEIVER_FAILURE",
      count: 2,
      http_status: 400,
      latest_delivery_id: latest.id,
    },
  ]);
  const { token } = await weave.member([{ role: "viewer", resources: ["good"] }]);
  expect((await read("/incident-groups", token)).groups).toEqual([]);
});

test("a group is counted whole, however large", async () => {
  const tenant = await weave.newTenant();
  const { id, destination_id } = await tenant.subscribeByUrl(receiver);
  await weave.db.sql(
    `insert into weave.incidents
       (tenant_id, environment_id, subscription_id, revision_id, delivery_id, parked_at, attempts, code)
     select $1, $2, $3, $4, weave.time_ordered_id(), now(), 0, 'DELIVERY_EXPIRED' from generate_series(1, 10001)`,
    [tenant.tenant_id, tenant.environment_id, destination_id, id],
  );
  const { groups } = await tenant.ok("GET", `${tenant.E}/incident-groups`);
  expect(groups).toMatchObject([{ count: 10_001, http_status: null }]);
});
