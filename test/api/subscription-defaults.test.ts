import { expect, test } from "vitest";
import { auditOf, expectProblem, sharedInstallation, testReceiver } from "../harness/scenario.ts";

const weave = sharedInstallation();
const company = {
  envelope: false,
  header_prefix: "svix",
  retry: { delays_seconds: [1, 2] },
  timeout_seconds: 20,
  keep_responses: true,
};
const builtIn = {
  format: "standard",
  envelope: true,
  header_prefix: "webhook",
  timeout_seconds: null,
  keep_responses: false,
};

async function setUp() {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  const D = `${tenant.T}/subscription-defaults`;
  const line = (name) => ({ name, url: receiver.url, event_types: ["*"] });
  return {
    tenant,
    receiver,
    D,
    setDefaults: (edit) => tenant.ok("PATCH", D, edit),
    save: (name, settings = {}) =>
      tenant.ok("POST", `${tenant.E}/subscriptions`, { ...line(name), ...settings }),
    edit: (name, edit) => tenant.ok("PATCH", `${tenant.E}/subscriptions/${name}`, edit),
    async importOne(name) {
      const subscriptions = [{ ...line(name), project: "default", environment: "default" }];
      return (await tenant.ok("POST", `${tenant.T}/subscriptions/import`, { subscriptions })).results[0];
    },
  };
}

test("defaults fill what a new subscription by URL leaves out, in their own tenant only", async () => {
  const [{ tenant, receiver, setDefaults, save, importOne }, other] = [await setUp(), await setUp()];
  await setDefaults(company);
  expect(await save("a")).toMatchObject(company);
  await importOne("b");
  expect(await tenant.ok("GET", `${tenant.E}/subscriptions/b`)).toMatchObject(company);
  expect(await save("c", { envelope: true, keep_responses: false })).toMatchObject({
    ...company,
    envelope: true,
    keep_responses: false,
  });
  expect(await save("d", { format: "slack" })).toMatchObject({
    envelope: true,
    header_prefix: "webhook",
    timeout_seconds: 20,
  });
  expect(await tenant.subscribe(receiver)).toMatchObject({ ...builtIn, format: "weave" });
  expect(await other.save("a")).toMatchObject(builtIn);
});

test("changing a default changes no subscription, even one that is saved, edited or imported again", async () => {
  const { setDefaults, save, edit, importOne } = await setUp();
  await save("before");
  await setDefaults(company);
  await save("after");
  await importOne("imported");
  await setDefaults({ format: "cloudevents", envelope: null, timeout_seconds: 3 });

  expect(await save("before")).toMatchObject({ ...builtIn, changes: [] });
  expect(await edit("before", { description: "x" })).toMatchObject({ ...builtIn, changes: ["description"] });
  expect(await save("after")).toMatchObject({ ...company, format: "standard", changes: [] });
  expect(await importOne("imported")).toEqual({ result: "unchanged" });
  await edit("after", { format: "plain", timeout_seconds: 9 });
  expect(await edit("after", { format: null, timeout_seconds: null })).toMatchObject({
    ...company,
    format: "standard",
  });
  expect(await save("new")).toMatchObject({ format: "cloudevents", timeout_seconds: 3 });
});

test("edits merge, are audited, and are checked as a save is", async () => {
  const { tenant, D, setDefaults } = await setUp();
  expect(await setDefaults({})).toEqual({ updated_at: null });
  await Promise.all([
    setDefaults({ format: "Plain" }),
    setDefaults({ timeout_seconds: 9 }),
    setDefaults({ envelope: false }),
  ]);
  await setDefaults({ envelope: null });
  expectProblem(
    await tenant.request("PATCH", D, { timeout_seconds: 31 }),
    422,
    "WV-VALIDATION",
    "/timeout_seconds",
  );
  expect(await tenant.ok("GET", D)).toEqual({
    format: "plain",
    timeout_seconds: 9,
    updated_at: expect.any(String),
  });
  expect(await auditOf(tenant, "subscription_defaults.update")).toHaveLength(4);
});
