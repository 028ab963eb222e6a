import { listHealth, listProjects, tenantStatistics } from "@weave-outbox/store";
import { beforeAll, describe, expect, test } from "vitest";
import { seedEventHistory } from "../harness/event-history.ts";
import { countingReads } from "../harness/history.ts";
import { sharedInstallation } from "../harness/scenario.ts";
import { seedTrouble } from "../harness/trouble.ts";

const weave = sharedInstallation({ dispatcher: false });
const customerCount = 1_000;
let reach;

beforeAll(async () => {
  await seedEventHistory(weave, customerCount, 2_000);
  await seedTrouble(weave, 5);
  reach = { tenantId: weave.tenant_id, parts: [{ projectId: null, environmentId: null, resources: [] }] };
});

async function expectFewReads(what, read) {
  const { items, buckets, rowsRead } = await countingReads(weave.db, weave.tenant_id, read);
  expect(items ?? buckets, what).not.toEqual([]);
  expect.soft(rowsRead, what).toBeLessThan(customerCount / 2);
}

describe.each(["without statistics", "with statistics"])("%s", (when) => {
  beforeAll(() => when === "with statistics" && weave.db.sql("analyze"));

  test("no list of health reads a row for each customer", async () => {
    for (const state of [
      undefined,
      ["healthy"],
      ["failing", "blocked"],
      ["paused", "degraded"],
      ["degraded"],
    ]) {
      await expectFewReads(`${state}`, (tx) => listHealth(tx, reach, { state, limit: 3 }));
    }
  });

  test("finding that nobody is in a state reads almost nothing", async () => {
    const { items, rowsRead } = await countingReads(weave.db, weave.tenant_id, (tx) =>
      listHealth(tx, reach, { state: ["blocked", "disabled"], limit: 3 }),
    );
    expect(items).toEqual([]);
    expect(rowsRead).toBeLessThan(50);
  });

  test("nor does the tenant's traffic, or a page of its customers", async () => {
    await expectFewReads("statistics", (tx) => tenantStatistics(tx, weave.tenant_id, "hour"));
    const [{ id: middle }] = await weave.db.sql("select id from weave.projects where name = 'cus_777'");
    for (const query of [
      {},
      { cursor: middle },
      { search: "CUS" },
      { search: "cus", cursor: middle },
      { search: "cus_999" },
    ]) {
      await expectFewReads(JSON.stringify(query), (tx) => listProjects(tx, reach, { ...query, limit: 5 }));
    }
  });
});
