import { claimDeliveries, Database } from "@weave-outbox/store";
import { expect, onTestFinished, test } from "vitest";
import { connect, startInstallation } from "../harness/index.ts";
import { someoneWaitsForALock } from "../harness/scenario.ts";

test("a claim answers only leases that it stamped, though a row was rewritten while it ran", async () => {
  const weave = await startInstallation({ dispatcher: false });
  const db = new Database({ url: weave.db.url, role: "dispatcher" });
  const rewriter = await connect(weave.db.url);
  onTestFinished(async () => {
    await Promise.all([db.close(), rewriter.end()]);
    await weave.stop();
  });
  // A claim waits for a rate-limited subscription's locked row, which holds it up before it reaches the other's.
  await weave.subscribe({ url: "http://127.0.0.1:9" }, { name: "first", rate_limit_per_second: 1_000 });
  await weave.subscribe({ url: "http://127.0.0.1:9" }, { name: "second" });
  await weave.emit();
  const subscriptions = await weave.db.sql(
    `select tenant_id as "tenantId", environment_id as "environmentId", id as "subscriptionId"
     from weave.subscriptions order by name`,
  );
  const orders = subscriptions.map((subscription) => ({
    subscription,
    wanted: 1,
    after: null,
    byteCeiling: 1_000,
  }));
  const claim = async () => (await claimDeliveries(db, orders, { leaseMs: 3_600_000, httpMs: 5_000 })).leases;

  // What hastening does to a ready row, or another dispatcher that claims it and hands it back.
  await rewriter.query("begin; update weave.queue set due = null");
  const overtaken = claim();
  await someoneWaitsForALock(weave.db);
  await rewriter.query("commit");

  const leases = [...(await overtaken), ...(await claim())];
  const stamped = await weave.db.sql("select lease_token from weave.queue");
  expect(leases.map(({ token }) => token).sort()).toEqual(
    stamped.map(({ lease_token }) => lease_token).sort(),
  );
});
