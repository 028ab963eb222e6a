import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { sharedInstallation } from "../harness/scenario.ts";

const weave = sharedInstallation({ dispatcher: false });

const entry = (project, more = {}) => ({
  project,
  environment: "live",
  name: "orders",
  url: "http://127.0.0.1/hook",
  event_types: ["*"],
  secret: `whsec_${randomBytes(24).toString("base64")}`,
  headers: { "X-Key": "1" },
  ...more,
});

async function load(tenant, subscriptions, dry_run = false) {
  const { results } = await tenant.ok("POST", `${tenant.T}/subscriptions/import`, { subscriptions, dry_run });
  return results.map(({ result, error }) => error ?? result);
}

test("an import makes scopes, keeps secrets, and changes on repetition only what differs", async () => {
  const tenant = await weave.newTenant();
  const entries = [entry("cus_1"), entry("cus_2", { retry: { factor: 3 } }), entry("cus_3")];
  expect(await load(tenant, entries, true)).toEqual(["created", "created", "created"]);
  expect((await tenant.ok("GET", `${tenant.T}/projects`)).items).toHaveLength(1);

  expect(await load(tenant, entries)).toEqual(["created", "created", "created"]);
  entries[2].url = "http://127.0.0.1/moved";
  expect(await load(tenant, entries)).toEqual(["unchanged", "unchanged", "updated"]);
  const orders = `${tenant.T}/projects/cus_2/environments/live/subscriptions/orders`;
  expect((await tenant.ok("GET", orders)).revision).toBe(1);
  expect((await tenant.ok("GET", `${orders}/secret`)).secret).toBe(entries[1].secret);
});

test("importing again does not bring back a subscription that was disabled since", async () => {
  const tenant = await weave.newTenant();
  const entries = [entry("cus_1")];
  await load(tenant, entries);
  const orders = `${tenant.T}/projects/cus_1/environments/live/subscriptions/orders`;
  await tenant.ok("POST", `${orders}/disable`);
  expect(await load(tenant, entries)).toEqual(["unchanged"]);
  expect((await tenant.ok("GET", orders)).active).toBe(false);
});

test("a bad entry fails alone, names its fault and leaves no project behind", async () => {
  const tenant = await weave.newTenant();
  const results = await load(tenant, [
    entry("cus_1", { url: "nonsense" }),
    7,
    entry("cus_2", { secret: "hunter2" }),
    entry("cus_3"),
  ]);
  expect(results).toEqual([
    ...["/url", "object", "secret"].map((word) => expect.stringContaining(word)),
    "created",
  ]);
  expect(results.join()).not.toContain("hunter2");
  expect((await tenant.ok("GET", `${tenant.T}/projects`)).items).toMatchObject([
    { name: "cus_3" },
    { name: "default" },
  ]);
});

test("each entry needs authority where it lands", async () => {
  const tenant = await weave.newTenant();
  await load(tenant, [entry("cus_1")]);
  const limited = tenant.at(await tenant.member(["deployer", "viewer"], { project: "default" }));
  const entries = [
    entry("cus_1"),
    entry("cus_2"),
    entry("default"),
    entry("default", { environment: "default" }),
  ];
  expect(await load(limited, entries)).toEqual([
    ...["subscription.manage", "project.manage", "environment.manage"].map((needed) =>
      expect.stringContaining(needed),
    ),
    "created",
  ]);
});

test("entries for one name apply in the order given", async () => {
  const tenant = await weave.newTenant();
  const entries = [1, 2, 3].flatMap((n) =>
    ["cus_1", "cus_2"].map((project) => entry(project, { url: `http://127.0.0.1/${n}` })),
  );
  expect(await load(tenant, entries)).toEqual(["created", "created", ...Array(4).fill("updated")]);
  expect(
    await tenant.ok("GET", `${tenant.T}/projects/cus_2/environments/live/subscriptions/orders`),
  ).toMatchObject({ revision: 3, path: "/3" });
});
