import {
  addDeliveries,
  applyRemedy,
  findDeliveries,
  findMatchingEventIds,
  replayStandings,
} from "@weave-outbox/store";
import { beforeAll, expect, test } from "vitest";
import { countingReads, examinePage, ordinaryMix, seedHistory } from "../harness/history.ts";
import { addEnvironment, sharedInstallation } from "../harness/scenario.ts";

const weave = sharedInstallation({ dispatcher: false });
const size = 20_000;
let subscription;
let oldest;

beforeAll(async () => {
  const subscribe = () => weave.subscribeByUrl({ url: "http://127.0.0.1" });
  subscription = await subscribe();
  await seedHistory(weave.db, [subscription, await subscribe()], size, ordinaryMix);
  [oldest] = await weave.db.sql(
    "select id, event_id, weave.id_time(id) as at from weave.deliveries order by id limit 1",
  );
});

test.each(["without statistics", "with statistics"])(
  "no filter reads history or the backlog to find a page, %s",
  async (when) => {
    if (when === "with statistics")
      await weave.db.sql("analyze weave.deliveries, weave.queue, weave.incidents, weave.attempts");
    const filters = [
      {},
      ...["pending", "leased", "retry", "delivered", "incident"].map((status) => ({ status })),
      { closed: false },
      { code: "RECEIVER_FAILURE" },
      { revisionIds: [subscription.id] },
      { ids: [oldest.id] },
      { event_id: oldest.event_id },
      { event_type: "order.imported" },
      { event_type: "order.*" },
      { since: oldest.at },
      { until: new Date(oldest.at.getTime() + 5_000) },
    ];
    for (const environmentId of [weave.environment_id, null]) {
      for (const filter of filters) {
        const scope = { tenantId: weave.tenant_id, projectId: null, environmentId };
        const { items, rowsRead } = await examinePage(weave.db, scope, filter, { limit: 10 });
        const what = JSON.stringify({ environmentId, ...filter });
        expect(items, what).not.toEqual([]);
        expect.soft(rowsRead, what).toBeLessThan(200);
      }
    }
  },
);

test.each(["pending", "retry", "delivered"])(
  "pages of %s across many environments miss nothing",
  async (status) => {
    const tenant = await weave.newTenant();
    const subscriptions = [];
    for (let n = 0; n < 7; n++) {
      const environment = await addEnvironment(tenant, "live", `customer-${n}`);
      subscriptions.push(await environment.subscribeByUrl({ url: "http://127.0.0.1" }));
    }
    // One environment has runs of neighbours, so that a page takes several from it and none from others.
    const mix = "(array['pending', 'retry', 'delivered'])[1 + n % 3]";
    await seedHistory(weave.db, [...subscriptions, ...Array(10).fill(subscriptions[0])], 150, mix);

    const ids = [];
    for (let cursor = ""; cursor !== null; ) {
      const page = await tenant.ok(
        "GET",
        `${tenant.T}/deliveries?status=${status}&limit=3${cursor && `&cursor=${cursor}`}`,
      );
      ids.push(...page.items.map(({ id }) => id));
      cursor = page.next_cursor;
    }
    const all = "select id from weave.delivery_states where (tenant_id, status) = ($1, $2) order by id desc";
    expect(ids).toHaveLength(50);
    expect(ids).toEqual((await weave.db.sql(all, [tenant.tenant_id, status])).map(({ id }) => id));
  },
);

test.each([
  ["close", "incident"],
  ["retry", "incident"],
  ["resend", "delivered"],
  ["resendInOrder", "delivered"],
  ["close", "retry"],
])("the remedy %s reads no history", async (remedy, status) => {
  await weave.subscribeByUrl({ url: "http://127.0.0.1" }, { name: subscription.name });
  const scope = { tenantId: weave.tenant_id, projectId: null, environmentId: weave.environment_id };
  const { changed, rowsRead } = await countingReads(weave.db, scope.tenantId, async (tx) => {
    const filter = {
      status,
      revisionIds: [subscription.id],
      ...(status === "incident" && { closed: false }),
    };
    const { items } = await findDeliveries(tx, scope, filter, { limit: 10 });
    return {
      changed: await applyRemedy(
        tx,
        scope.tenantId,
        remedy,
        items.map(({ id }) => id),
      ),
    };
  });
  expect(changed).toBe(10);
  expect(rowsRead).toBeLessThan(size / 4);
});

test("a backfill reads no history but its own batch", async () => {
  const { id: revisionId, destination_id } = await weave.subscribeByUrl({ url: "http://127.0.0.1" });
  const scope = {
    tenantId: weave.tenant_id,
    projectId: weave.project_id,
    environmentId: weave.environment_id,
  };
  const target = { scope, subscriptionId: destination_id };
  const asOf = new Date();
  const { added, rowsRead } = await countingReads(weave.db, scope.tenantId, async (tx) => {
    const { items } = await findMatchingEventIds(tx, target, { until: asOf }, { limit: 10 });
    const events = await replayStandings(tx, target, { revisionId, asOf }, "events", items);
    return { added: await addDeliveries(tx, target, events) };
  });
  expect(added).toBe(10);
  expect(rowsRead).toBeLessThan(500);
});
