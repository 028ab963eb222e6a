import { applyRemedy, findDeliveries } from "@weave-outbox/store";
import { beforeAll, expect, test } from "vitest";
import { countingReads, examinePage, ordinaryMix, seedHistory } from "../harness/history.ts";
import { sharedInstallation } from "../harness/scenario.ts";

const weave = sharedInstallation({ dispatcher: false });
const size = 20_000;
// The unfinished deliveries, which a few filters pass over or sort, are a sixth of the whole.
const backlog = size / 6;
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
  "no filter reads history to find a page, %s",
  async (when) => {
    if (when === "with statistics")
      await weave.db.sql("analyze weave.deliveries, weave.queue, weave.incidents, weave.attempts");
    const filters = [
      {},
      ...["pending", "leased", "retry", "delivered", "incident"].map((status) => ({ status })),
      { closed: false },
      { code: "RECEIVER_FAILURE" },
      { subscriptionIds: [subscription.id] },
      { ids: [oldest.id] },
      { event_id: oldest.event_id },
      { event_type: "order.imported" },
      { since: oldest.at },
      { until: new Date(oldest.at.getTime() + 5_000) },
    ];
    for (const environmentId of [weave.environment_id, null]) {
      for (const filter of filters) {
        const scope = { tenantId: weave.tenant_id, projectId: null, environmentId };
        const { items, rowsRead } = await examinePage(weave.db, scope, filter, { limit: 10 });
        const what = JSON.stringify({ environmentId, ...filter });
        expect(items, what).not.toEqual([]);
        expect.soft(rowsRead, what).toBeLessThan(filter.status ? 2 * backlog : 200);
      }
    }
  },
);

test.each([
  ["close", "incident"],
  ["retry", "incident"],
  ["resend", "delivered"],
  ["redirect", "delivered"],
])("the remedy %s reads no history", async (remedy, status) => {
  await weave.subscribeByUrl({ url: "http://127.0.0.1" }, { name: subscription.name });
  const scope = { tenantId: weave.tenant_id, projectId: null, environmentId: weave.environment_id };
  const { changed, rowsRead } = await countingReads(weave.db, scope.tenantId, async (tx) => {
    const filter = {
      status,
      subscriptionIds: [subscription.id],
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
