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

async function load(tenant, subscriptions, dry_run = false, overwrite = false) {
  const { results } = await tenant.ok("POST", `${tenant.T}/subscriptions/import`, {
    subscriptions,
    dry_run,
    overwrite,
  });
  return results.map(({ result, error, kept }) => error ?? (kept ? `${result}: ${kept}` : result));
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

test("importing again undoes nothing that has happened since, and reports it, unless told to overwrite", async () => {
  const tenant = await weave.newTenant();
  const entries = [1, 2, 3, 4, 5, 6].map((n) => entry(`cus_${n}`, { portal: true }));
  await load(tenant, entries);
  const live = (n) => `${tenant.T}/projects/cus_${n}/environments/live`;
  const orders = (n) => `${live(n)}/subscriptions/orders`;
  const { secret } = await tenant.ok("POST", `${orders(1)}/secret/rotate`, { expire_previous: true });
  await tenant.ok("POST", `${orders(1)}/disable`);
  const link = await tenant.ok("POST", `${live(2)}/portal-links`, { event_types: ["*"] });
  await tenant.ok("PATCH", orders(2), { url: "http://127.0.0.1/theirs" }, link.token);
  await tenant.ok("PATCH", orders(3), { headers: { "X-Key": "2" } });
  await tenant.ok("DELETE", orders(4));
  await tenant.ok("DELETE", `${tenant.T}/projects/cus_5`);

  expect(await load(tenant, entries)).toEqual([
    "unchanged: its secret was changed, and it was disabled",
    "unchanged: it was last saved by the customer",
    "unchanged: it was last saved outside an import",
    "unchanged: it was deleted",
    "unchanged: its project or environment was deleted",
    "unchanged",
  ]);
  expect(await tenant.ok("GET", `${orders(1)}/secret`)).toMatchObject({ secret, previous: [] });
  expect((await tenant.ok("GET", orders(1))).enabled).toBe(false);
  expect((await tenant.ok("GET", orders(2))).url).toBe("http://127.0.0.1/theirs");

  expect(await load(tenant, entries.slice(0, 4), false, true)).toEqual([
    "updated",
    "updated",
    "updated",
    "created",
  ]);
  expect((await tenant.ok("GET", `${orders(1)}/secret`)).secret).toBe(entries[0].secret);
  expect(await tenant.ok("GET", orders(1))).toMatchObject({ enabled: true, changes: ["secret"] });
});

test("a rotation is kept though a later import has changed something else", async () => {
  const tenant = await weave.newTenant();
  const first = entry("cus_1");
  await load(tenant, [first]);
  await tenant.ok("POST", `${tenant.T}/projects/cus_1/environments/live/subscriptions/orders/secret/rotate`);
  expect(await load(tenant, [{ ...first, secret: undefined, timeout_seconds: 9 }])).toEqual(["updated"]);
  expect(await load(tenant, [first])).toEqual(["unchanged: its secret was changed"]);
});

test("a name with a stray space makes no second customer", async () => {
  const tenant = await weave.newTenant();
  const refusal = expect.stringContaining("white space");
  const entries = [
    entry("cus_9"),
    entry("cus_9 "),
    entry("\u00a0cus_9"),
    entry("cus_9", { environment: "live " }),
  ];
  expect(await load(tenant, entries)).toEqual(["created", refusal, refusal, refusal]);
});

test("imports that race make each customer once, and keep to the project's limit", async () => {
  const tenant = await weave.newTenant();
  const entries = Array.from({ length: 70 }, (_, n) => entry("cus_1", { name: `orders-${n}` }));
  const results = (await Promise.all([1, 2, 3].map(() => load(tenant, entries)))).flat();
  expect(results.filter((result) => result === "created")).toHaveLength(64);
  expect(results.filter((result) => result === "unchanged")).toHaveLength(2 * 64);
  expect(results.filter((result) => result.includes("its limit"))).toHaveLength(3 * 6);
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
    ...["subscription.manage", "scope.create", "scope.create"].map((needed) =>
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
