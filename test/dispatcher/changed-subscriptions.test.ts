import { expect, test } from "vitest";
import { eventually } from "../harness/index.ts";
import {
  auditOf,
  openBreakers,
  openTransaction,
  sharedInstallation,
  testReceiver,
} from "../harness/scenario.ts";
import { dataOf, subscribed } from "./flows.ts";

const weave = sharedInstallation({ env: { WEAVE_DISPATCH_POLL_MS: "100" } });

const hourly = { retry: { delays_seconds: [3_600] } };
const parked = { status: "incident", code: "SUBSCRIPTION_DISABLED" };

/** A subscription with one attempt under way, which `fail` ends with a 500. */
async function midAttempt() {
  let respond;
  const flow = await subscribed(weave, () => new Promise((resolve) => (respond = resolve)), {
    ...hourly,
    timeout_seconds: 30,
  });
  await flow.tenant.emit();
  await flow.receiver.received(1);
  flow.receiver.handler = () => 204;
  return { ...flow, fail: () => respond(500) };
}

test("stragglers of a disabled or deleted subscription are parked, though it is paused or its breaker is open", async () => {
  const holds = [(flow) => flow.act("pause"), (flow) => openBreakers(weave, flow.tenant)];
  const checks = [];
  for (const hold of holds) {
    const [late, retried, orphaned, deleted] = [
      await subscribed(weave),
      await midAttempt(),
      await midAttempt(),
      await midAttempt(),
    ];
    orphaned.fail();
    await orphaned.tenant.until({ status: "retry" });
    for (const flow of [late, retried, orphaned, deleted]) await hold(flow);

    const application = await openTransaction(weave.db);
    await application.query("select weave.emit($1, 'thing.happened', '{}')", [late.tenant.scope]);
    await Promise.all([
      late.act("disable"),
      retried.act("disable"),
      deleted.tenant.ok("DELETE", deleted.path),
    ]);
    // These come after the pass that each change began.
    for (const flow of [late, retried, deleted]) await flow.setFlow("tidy_at = null");
    await application.query("commit");
    retried.fail();
    deleted.fail();
    // All that an API leaves if it dies just after its commit.
    await weave.db.sql("update weave.subscriptions set active = false where tenant_id = $1", [
      orphaned.tenant.tenant_id,
    ]);

    for (const { tenant } of [late, retried, orphaned])
      checks.push(() => tenant.until({ ...parked, closed: false }));
    checks.push(() => deleted.tenant.until({ ...parked, closed: true }));
  }
  for (const check of checks) await check();
});

test("an attempt that fails after an edit is retried at once, with the new settings", async () => {
  const { tenant, receiver, edit, fail } = await midAttempt();
  await edit({ url: `${receiver.url}/fixed` });
  fail();
  await tenant.until({ status: "delivered" });
  expect(receiver.requests.map(({ url }) => url)).toEqual(["/hook", "/fixed"]);
});

test("a waiting delivery follows the new retry policy", async () => {
  const { tenant, edit } = await subscribed(weave, () => 400, { retry: { initial_seconds: 3_600 } });
  await tenant.emit();
  await tenant.until({ status: "retry" });
  await edit({ retry: { initial_seconds: 0.1, give_up_seconds: 1 } });
  await tenant.until({ status: "incident", code: "RECEIVER_FAILURE" });
});

test.each([1_000, null])("a backlog behind a slow rate limit goes once the limit is %j", async (rate) => {
  const { tenant, edit } = await subscribed(weave, undefined, { rate_limit_per_second: 0.01 });
  await tenant.emitMany(10);
  await tenant.until({ status: "delivered" });
  await edit({ rate_limit_per_second: rate });
  await tenant.until({ status: "delivered" }, 10);
});

test("disable_after_days disables what has kept failing or is gone, with one announcement and one audit record", async () => {
  const settings = { disable_after_days: 7, retry: { initial_seconds: 0.1, ceiling_seconds: 0.2 } };
  const longAgo = "now() - interval '8 days'";
  await weave.db.sql("update weave.dispatch_control set outages = '{}'");
  const [failing, gone] = [
    await subscribed(weave, () => 404, settings),
    await subscribed(weave, () => 410, settings),
  ];
  const spared = {
    unset: await subscribed(weave, () => 404, { retry: settings.retry }),
    quietSince: await subscribed(weave, () => 404, { ...settings, ...hourly }),
    mostlyPaused: await subscribed(weave, () => 404, settings),
    enabledSince: await subscribed(weave, () => 404, settings),
  };
  await spared.enabledSince.act("disable");
  await spared.enabledSince.act("enable");
  await spared.mostlyPaused.setFlow(`pauses = tstzmultirange(tstzrange(now() - interval '3 days', now()))`);
  const operator = await testReceiver();
  for (const { tenant } of [failing, gone]) {
    await tenant.ok("PUT", `${tenant.T}/operational-events`, {
      scope: { project: "default", environment: "default" },
    });
    await tenant.subscribeByUrl(operator, { event_types: ["weave.destination.disabled"] });
  }
  for (const flow of [...Object.values(spared), failing, gone]) {
    await flow.tenant.emitMany(5);
    await eventually(async () => ["failing", "paused"].includes((await flow.health()).state));
  }

  await spared.quietSince.setFlow(`failing_since = ${longAgo}, failed_at = ${longAgo}`);
  for (const flow of [...Object.values(spared), failing]) await flow.setFlow(`failing_since = ${longAgo}`);
  await gone.setFlow(`pauses = tstzmultirange(tstzrange(${longAgo}, null))`);

  const announced = (await operator.received(2)).map((request) => dataOf(request).cause);
  expect(announced.sort()).toEqual(["failing", "gone"]);
  for (const [cause, { tenant, health }] of Object.entries({ failing, gone })) {
    await tenant.until(parked, 5);
    expect(await health()).toMatchObject({ state: "disabled", backlog: 0 });
    expect(await auditOf(tenant, "subscription.disable")).toMatchObject([
      { actor: "outbox-dispatcher", details: { cause, disable_after_days: 7 } },
    ]);
  }
  expect(await weave.db.sql("select * from weave.disable_abandoned()")).toEqual([]);
  for (const [why, { health }] of Object.entries(spared)) expect((await health()).state, why).toBe("failing");
  expect(operator.requests).toHaveLength(2);
});
