import { listEvents, searchCustomers, searchUrls, tagsMeantBy } from "@weave-outbox/store";
import { beforeAll, describe, expect, test } from "vitest";
import { seedEventHistory } from "../harness/event-history.ts";
import { countingReads } from "../harness/history.ts";
import { sharedInstallation } from "../harness/scenario.ts";

const weave = sharedInstallation({ dispatcher: false });
let event;

beforeAll(async () => {
  event = (await seedEventHistory(weave, 500, 10_000))(5_000);
});

async function expectFewReads(what, read) {
  const { items, rowsRead } = await countingReads(weave.db, weave.tenant_id, async (tx) => ({
    items: await read(tx),
  }));
  expect(items, what).not.toEqual([]);
  expect.soft(rowsRead, what).toBeLessThan(150);
}

describe.each(["without statistics", "with statistics"])("%s", (when) => {
  beforeAll(() => when === "with statistics" && weave.db.sql("analyze"));

  test("no filter reads history to find a page of events", async () => {
    for (const environmentIds of [
      null,
      [event.environment_id],
      [event.environment_id, weave.environment_id],
    ]) {
      for (const filter of [
        {},
        { tags: ["order:5000"] },
        { tags: ["plan:trial"] },
        { tags: ["order:5000"], type: "order.shipped" },
        { type: "customer.created" },
        { type: "order.paid" },
        { idempotency_key: "welcome" },
        { idempotency_key: "key-5000", type: "order.shipped" },
        { since: event.at },
        { until: event.at },
      ]) {
        await expectFewReads(JSON.stringify({ environmentIds, ...filter }), async (tx) => {
          const page = await listEvents(
            tx,
            { tenantId: weave.tenant_id, environmentIds, ...filter },
            { limit: 5 },
          );
          return page.items;
        });
      }
    }
  });

  test("no search reads every customer, URL or tag", async () => {
    const tenantId = weave.tenant_id;
    const reach = { tenantId, parts: [{ projectId: null, environmentId: null, resources: [] }] };
    for (const text of ["cus", "CUS_499", event.environment_id]) {
      await expectFewReads(text, (tx) => searchCustomers(tx, reach, text, 5));
    }
    for (const text of ["hooks.example.com", "https://hooks.example.com/cus_499/in"]) {
      await expectFewReads(text, (tx) => searchUrls(tx, reach, text, 5));
    }
    for (const text of ["5000", "trial"]) {
      await expectFewReads(text, async (tx) =>
        (await tagsMeantBy(tx, { tenantId, environmentIds: null }, text)).slice(1),
      );
    }
  });
});
