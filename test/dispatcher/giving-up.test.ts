import { expect, onTestFinished, test } from "vitest";
import { eventually, hang, shortLeases } from "../harness/index.ts";
import { openBreakers, sharedInstallation } from "../harness/scenario.ts";
import { ageDeliveries, dataOf, subscribed } from "./flows.ts";

const weave = sharedInstallation({ env: shortLeases, dispatcher: false });

/** A dispatcher for one test, which has begun work. */
async function startDispatcher() {
  const dispatcher = await weave.startDispatcher();
  onTestFinished(() => dispatcher.kill());
  await eventually(
    async () =>
      (
        await weave.db.sql(
          "select from weave.dispatch_control where attended_at > now() - interval '1 second'",
        )
      ).length > 0,
  );
  return dispatcher;
}

/** As if dispatchers had always run, until so many days ago. */
const attendedUntil = (daysAgo) =>
  weave.db.sql(
    "update weave.dispatch_control set outages = '{}', attended_at = now() - $1 * interval '24 hours'",
    [daysAgo],
  );

const olderThan = (health, seconds) => eventually(async () => (await health()).oldest_age_seconds > seconds);

async function emitInOrder({ tenant }, count) {
  const steps = Array.from({ length: count }, (_, n) => n);
  const events = steps.map((data) => ({ type: "step.taken", data, ordering_key: "k" }));
  await tenant.ok("POST", `${tenant.E}/events/batch`, { events });
  return steps;
}

test("days with no dispatcher do not count, and days with one do", async () => {
  const [during, before] = [await subscribed(weave), await subscribed(weave)];
  await Promise.all([during.tenant.emitMany(20), before.tenant.emitMany(20)]);
  await ageDeliveries(weave.db, during.tenant, 12);
  await ageDeliveries(weave.db, before.tenant, 14);
  await attendedUntil(10);

  const dispatcher = await startDispatcher();
  await during.tenant.until({ status: "delivered" }, 20);
  await before.tenant.until({ status: "incident", code: "DELIVERY_EXPIRED" }, 20);
  expect(before.receiver.requests).toEqual([]);
  await eventually(() => expect(dispatcher.output().match(/parked as an incident/g)).toHaveLength(20));
});

test("a database in which no dispatcher has recorded its time, as after an upgrade, sends its old backlog", async () => {
  const { tenant } = await subscribed(weave);
  await tenant.emitMany(5);
  await ageDeliveries(weave.db, tenant, 400);
  await weave.db.sql("update weave.dispatch_control set outages = default, attended_at = default");
  await startDispatcher();
  await tenant.until({ status: "delivered" }, 5);
});

test("a claim parks a delivery whose time is up, and neither leases it nor reads its data", async () => {
  const { tenant, health } = await subscribed(weave);
  await tenant.emit();
  await ageDeliveries(weave.db, tenant, 4);
  await attendedUntil(0);
  const rows = await weave.db.sql(
    "select * from weave.claim(array[$1::uuid], array[$2::uuid], array[$3::uuid], '{8}', '{}', '{999}', 9999, 99)",
    [tenant.tenant_id, tenant.environment_id, (await health()).destination_id],
  );
  expect(rows).toMatchObject([{ parked_code: "DELIVERY_EXPIRED", token: null, data: null, terms: null }]);
  expect(await health()).toMatchObject({ backlog: 0, open_incidents: 1 });
});

test("with seconds to give up, a killed dispatcher costs neither what it was sending nor what came after", async () => {
  const { tenant, receiver, health } = await subscribed(weave, hang, {
    retry: { initial_seconds: 0.1, ceiling_seconds: 0.1, give_up_seconds: 3 },
    timeout_seconds: 6,
  });
  const killed = await startDispatcher();
  await tenant.emit();
  await receiver.received(1);
  await killed.kill();
  await tenant.emit();
  receiver.handler = () => 204;
  await olderThan(health, 3.2);

  await startDispatcher();
  await tenant.until({ status: "delivered" }, 2);
});

test.each([
  ["an incident", false],
  ["an incident and an open breaker", true],
])("twenty deliveries that wait for days behind %s go in order once it is closed", async (_, isOpen) => {
  const flow = await subscribed(weave, (request) => (dataOf(request) === 0 ? 500 : 204), { ordered: true });
  const { tenant, receiver } = flow;
  if (isOpen) await openBreakers(weave, tenant);
  const steps = await emitInOrder(flow, 21);
  await ageDeliveries(weave.db, tenant, 4);
  await attendedUntil(0);
  if (isOpen) await flow.setFlow("probe_at = now()");

  await startDispatcher();
  const [head] = await tenant.until({ status: "incident" });
  await eventually(
    async () => (await tenant.deliveries()).filter(({ blocked_by }) => blocked_by).length === 20,
  );
  if (isOpen) await openBreakers(weave, tenant);
  await tenant.ok("POST", `${tenant.E}/deliveries/${head.id}/close`);
  expect((await receiver.received(20)).map(dataOf)).toEqual(steps.slice(1));
});

test("a delivery's time starts when it is unblocked, and then runs out", async () => {
  const flow = await subscribed(weave, () => 400, {
    ordered: true,
    retry: { initial_seconds: 0.1, ceiling_seconds: 0.1, give_up_seconds: 1 },
  });
  await startDispatcher();
  await emitInOrder(flow, 2);
  const [head] = await flow.tenant.until({ status: "incident" });
  await flow.tenant.ok("POST", `${flow.tenant.E}/deliveries/${head.id}/close`);
  const [second] = await flow.tenant.until({ status: "incident" }, 2);
  expect(second).toMatchObject({ code: "RECEIVER_FAILURE" });
});

test("switching ordering off sends a backlog that has been blocked for days", async () => {
  const flow = await subscribed(weave, undefined, { ordered: true });
  await emitInOrder(flow, 21);
  await ageDeliveries(weave.db, flow.tenant, 4);
  await attendedUntil(0);
  await startDispatcher();
  await flow.tenant.until({ status: "incident" });
  await eventually(
    async () => (await flow.tenant.deliveries()).filter(({ blocked_by }) => blocked_by).length === 20,
  );

  await flow.edit({ ordered: false });
  await flow.tenant.until({ status: "delivered" }, 20);
  expect(await flow.health()).toMatchObject({ state: "degraded", blocked_keys: 0, open_incidents: 1 });
});

test("the record of outages stays short, and takes time from no delivery", async () => {
  const [{ periods, total, shortchanged }] = await weave.db.sql(
    `with recursive history (n, exact, kept) as (
       select 0, '{}'::tstzmultirange, '{}'::tstzmultirange
       union all
       select n + 1, exact + outage, weave.condensed(kept + outage)
       from history
       cross join lateral (select timestamptz '2026-01-01Z' + n * interval '24 hours' as start) day
       cross join lateral (select tstzmultirange(tstzrange(start, start + (1 + n * 7 % 23) * interval '1 hour')) as outage) o
       where n < 200
     )
     select
       (select count(*)::integer from unnest(kept)) as periods,
       weave.counted_seconds(lower(exact), upper(exact), kept) - weave.counted_seconds(lower(exact), upper(exact), exact) as total,
       (select count(*)::integer from generate_series(lower(exact), upper(exact), '5 hours') as made
        where weave.counted_seconds(made, upper(exact), kept) > weave.counted_seconds(made, upper(exact), exact)) as shortchanged
     from history where n = 200`,
  );
  expect({ periods, total, shortchanged }).toEqual({ periods: 32, total: 0, shortchanged: 0 });
});
