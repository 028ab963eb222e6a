import { expect, test } from "vitest";
import { eventually } from "../harness/index.ts";
import { addEnvironment, sharedInstallation, testReceiver } from "../harness/scenario.ts";

const weave = sharedInstallation({ env: { WEAVE_LOG_LEVEL: "debug" } });
const tag = "user:ada@example.com";

const emitTagged = (client, count, tags = [tag, "kind:any"]) =>
  weave.db.sql("select weave.emit($1, 'a.b', '{}', tags => $2) from generate_series(1, $3)", [
    client.environment_id,
    tags,
    count,
  ]);

async function left({ tenant_id }) {
  const count = (table) => `(select count(*)::integer from weave.${table} where tenant_id = $1) as ${table}`;
  return (
    await weave.db.sql(`select ${["events", "event_tags", "deliveries", "queue"].map(count)}`, [tenant_id])
  )[0];
}

test("erasure by tag works in batches, within its scope, and leaves no trace of the tag", async () => {
  const [tenant, stranger] = [await weave.newTenant(), await weave.newTenant()];
  const { name } = await tenant.subscribeByUrl(await testReceiver());
  await tenant.ok("POST", `${tenant.E}/subscriptions/${name}/pause`);
  await emitTagged(tenant, 210);
  await emitTagged(tenant, 1, ["other:ada@example.com"]);
  await emitTagged(await addEnvironment(tenant, "live", "cus_2"), 3);
  await emitTagged(stranger, 1);

  async function erase(base, more = {}) {
    let processed = 0;
    for (let cursor; cursor !== null; ) {
      const step = await tenant.ok("POST", `${base}/events/erase`, { tag, cursor, ...more });
      processed += step.processed;
      cursor = step.next_cursor;
    }
    return processed;
  }
  expect(await erase(tenant.T, { dry_run: true })).toBe(213);
  expect(await erase(tenant.E)).toBe(210);
  expect(await erase(tenant.T)).toBe(3);
  expect(await erase(tenant.T)).toBe(0);
  expect(await left(tenant)).toEqual({ events: 1, event_tags: 1, deliveries: 1, queue: 1 });
  expect(await left(stranger)).toMatchObject({ events: 1, event_tags: 2 });

  const { items } = await tenant.ok("GET", `${tenant.T}/audit`);
  const records = items.filter(({ action }) => action === "event.erase_by_tag");
  expect(records.map(({ details }) => details.processed)).toEqual([3, 10, 200]);
  expect(JSON.stringify(items) + weave.api.output()).not.toContain("ada@");
});

test("two erasures at once count each event once, and an ordering key moves on", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  receiver.handler = () => 500;
  await tenant.subscribeByUrl(receiver, { ordered: true, retry: { delays_seconds: [3_600] } });
  await tenant.emit("a.b", {}, { ordering_key: "k", tags: [tag] });
  await tenant.until({ status: "retry" });
  await tenant.emit("a.b", {}, { ordering_key: "k", tags: [tag] });
  const kept = await tenant.emit("a.b", {}, { ordering_key: "k" });
  receiver.handler = () => 204;
  const both = await Promise.all([1, 2].map(() => tenant.ok("POST", `${tenant.E}/events/erase`, { tag })));
  expect(both[0].processed + both[1].processed).toBe(2);
  expect(await tenant.until({ status: "delivered" })).toMatchObject([{ event_id: kept.id }]);
});

test("a dry run's as_of leaves out what was emitted since", async () => {
  const tenant = await weave.newTenant();
  await emitTagged(tenant, 2);
  const { as_of } = await tenant.ok("POST", `${tenant.E}/events/erase`, { tag, dry_run: true });
  await eventually(() => expect(Date.now()).toBeGreaterThan(Date.parse(as_of) + 1));
  await emitTagged(tenant, 1);
  expect(await tenant.ok("POST", `${tenant.E}/events/erase`, { tag, as_of })).toMatchObject({ processed: 2 });
});

test("a purge and retention remove tags too", async () => {
  const [deleted, aged] = [await weave.newTenant(), await weave.newTenant()];
  for (const tenant of [deleted, aged]) await emitTagged(tenant, 2);
  await deleted.ok("DELETE", deleted.P);
  await eventually(async () => {
    await weave.db.sql("select weave.purge_deleted(100)");
    expect(await left(deleted)).toMatchObject({ events: 0, event_tags: 0 });
  });
  expect(await left(aged)).toMatchObject({ event_tags: 4 });
  await eventually(async () => {
    await weave.db.sql("select weave.expire_events(0, 100)");
    expect(await left(aged)).toMatchObject({ events: 0, event_tags: 0 });
  });
});
