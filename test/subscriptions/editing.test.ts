import { verify } from "@weave-outbox/receiver";
import { expect, test } from "vitest";
import { expectProblem, sharedInstallation, testReceiver } from "../harness/scenario.ts";

const weave = sharedInstallation();

async function setUp(settings = {}, handler = undefined) {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver(handler)];
  const saved = await tenant.subscribeByUrl(receiver, { name: "orders", ...settings });
  const path = `${tenant.E}/subscriptions/orders`;
  return { tenant, receiver, saved, path, edit: (body, token?) => tenant.ok("PATCH", path, body, token) };
}

test("an edit changes only the fields given, and null puts one back to its default", async () => {
  const { edit, saved } = await setUp({
    statuses: [200],
    envelope: false,
    header_prefix: "svix",
    retry: { factor: 3 },
    timeout_seconds: 7,
    rate_limit_per_second: 50,
    ordered: true,
    disable_after_days: 5,
    description: "For the warehouse",
    metadata: { owner: "logistics", tier: "gold" },
    headers: { "X-Key": "1" },
  });
  const { id, revision, created_at, changes, secret, ...settings } = saved;
  expect(await edit({ timeout_seconds: 15 })).toMatchObject({
    ...settings,
    timeout_seconds: 15,
    revision: 2,
    changes: ["timeout_seconds"],
  });

  const edited = await edit({
    retry: { give_up_seconds: 60 },
    metadata: { tier: null, region: "eu" },
    ordered: null,
    description: null,
  });
  expect(edited).toMatchObject({
    retry: { factor: 3, give_up_seconds: 60 },
    ordered: false,
    description: null,
    timeout_seconds: 15,
  });
  expect(edited.metadata).toEqual({ owner: "logistics", region: "eu" });
  expect(edited.secret).toBeUndefined();
  expect(await edit({ format: "plain" })).toMatchObject({
    envelope: true,
    changes: ["format", "envelope", "header_prefix"],
  });
});

test("an edit that changes nothing adds no revision, so repeating one is harmless", async () => {
  const { edit } = await setUp();
  for (const body of [
    { timeout_seconds: 9, headers: { A: "1" } },
    { timeout_seconds: 9, headers: { A: "1" } },
    {},
  ]) {
    expect((await edit(body)).revision).toBe(2);
  }
});

test("headers are set and removed one by one, in any letter case, and only their names are shown", async () => {
  const { tenant, receiver, path, edit } = await setUp({ headers: { "X-One": "first-value", "X-Two": "2" } });
  await edit({ headers: { "X-Three": "3" } });
  expect(await edit({ headers: { "x-two": null, "x-three": "three" } })).toMatchObject({
    header_names: ["X-One", "x-three"],
    changes: ["headers"],
  });
  expect((await tenant.request("GET", path)).text).not.toContain("first-value");
  await tenant.emit();
  await receiver.received(1);
  expect(receiver.requests[0].headers).toMatchObject({ "x-one": "first-value", "x-three": "three" });
  expect(receiver.requests[0].headers).not.toHaveProperty("x-two");

  expectProblem(
    await tenant.request("PATCH", path, { headers: { Host: "a" } }),
    422,
    "WV-VALIDATION",
    "/headers/Host",
  );
  const tooMany = Object.fromEntries(Array.from({ length: 15 }, (_, n) => [`X-${n}`, "1"]));
  expectProblem(await tenant.request("PATCH", path, { headers: tooMany }), 422, "WV-VALIDATION", "/headers");
  expect((await edit({ headers: null })).header_names).toEqual([]);
});

test("edits that race lose nothing, and with if_revision only one of them wins", async () => {
  const { tenant, path, edit } = await setUp();
  await Promise.all([1, 2, 3, 4].map((n) => edit({ headers: { [`X-${n}`]: "1" } })));
  expect((await tenant.ok("GET", path)).header_names.sort()).toEqual(["X-1", "X-2", "X-3", "X-4"]);

  const racing = await Promise.all(
    [6, 7, 8].map((n) => tenant.request("PATCH", path, { timeout_seconds: n, if_revision: 5 })),
  );
  expect(racing.map(({ status }) => status).sort()).toEqual([200, 409, 409]);
  expectProblem(
    racing.find(({ status }) => status === 409),
    409,
    "WV-VERSION-CONFLICT",
    "/if_revision",
  );
  const again = { name: "orders", url: "http://127.0.0.1/", event_types: ["*"], if_revision: 0 };
  expectProblem(
    await tenant.request("POST", `${tenant.E}/subscriptions`, again),
    409,
    "WV-VERSION-CONFLICT",
    "/name",
  );
});

test("the revisions show who changed what, and a customer is not told an operator's name", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  const link = await tenant.ok("POST", `${tenant.E}/portal-links`, { event_types: ["*"] });
  await tenant.at({ token: link.token }).subscribeByUrl(receiver, { name: "orders" });
  const colleague = await tenant.member(["deployer", "viewer"]);
  await tenant.ok(
    "PATCH",
    `${tenant.E}/subscriptions/orders`,
    { url: `${receiver.url}/new`, headers: { A: "1" } },
    colleague.token,
  );

  const history = async (token?) =>
    (await tenant.ok("GET", `${tenant.E}/subscriptions?name=orders`, undefined, token)).items;
  expect(await history()).toMatchObject([
    {
      revision: 2,
      portal: true,
      changes: ["url", "headers"],
      changed_by: { through: "api", id: colleague.id, name: expect.stringMatching(/^member/) },
    },
    { revision: 1, changes: [], changed_by: { through: "portal", id: link.id, name: null } },
  ]);
  expect((await history(link.token))[0].changed_by).toEqual({ through: "api", id: null, name: null });
});

test("an edit on a reviewed connection is a new pinned revision, and needs the authority of a save", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  const first = await tenant.subscribe(receiver, { name: "orders" });
  const path = `${tenant.E}/subscriptions/orders`;
  const deployer = await tenant.member(["deployer", "viewer"]);
  expectProblem(await tenant.request("PATCH", path, { path: "/new" }, deployer.token), 403, "WV-FORBIDDEN");
  expectProblem(await tenant.request("PATCH", path, { headers: { A: "1" } }), 422, "WV-VALIDATION");
  await tenant.ok("POST", `${path}/pause`);
  await tenant.emit();
  const second = await tenant.ok("PATCH", path, { path: "/new" });
  expect(second).toMatchObject({
    connection_revision_id: first.connection_revision_id,
    format: "weave",
    changes: ["path"],
  });
  expect(second.binding_id).not.toBe(first.binding_id);
  await tenant.emit();
  await tenant.ok("POST", `${path}/resume`);
  await tenant.until({ status: "delivered" }, 2);
  expect(receiver.requests.map(({ url }) => url).sort()).toEqual(["/hook", "/new"]);
});

test("queued deliveries go out in the format, and with the secret, that were saved after them", async () => {
  const { tenant, receiver, path } = await setUp();
  await tenant.ok("POST", `${path}/pause`);
  await tenant.emitMany(100);
  const secret = "another kind of secret, for plain";
  await tenant.subscribeByUrl(receiver, { name: "orders", format: "plain", secret });
  await tenant.emit();
  await tenant.ok("POST", `${path}/resume`);
  await receiver.received(101);
  const ids = receiver.requests.map(
    ({ body, headers }) => verify({ body, headers }, { secret, format: "plain" }).id,
  );
  expect(new Set(ids).size).toBe(101);
});

test("an edit that may be the fix ends the wait for a retry, unless that would spend a fixed schedule", async () => {
  const handler = ({ headers }) => (headers["x-key"] ? 200 : 401);
  const fixed = await setUp({ retry: { delays_seconds: [3_600] } }, handler);
  const open = await setUp({ retry: { initial_seconds: 3_600 } }, handler);
  for (const { tenant, edit } of [fixed, open]) {
    await tenant.emit();
    await tenant.until({ status: "retry" });
    await edit({ description: "No fix" });
    expect(await tenant.deliveries()).toMatchObject([{ status: "retry", attempts: 1 }]);
    await edit({ headers: { "X-Key": "1" } });
  }
  const [delivery] = await open.tenant.until({ status: "delivered" });
  expect((await open.tenant.attempts(delivery)).map(({ revision }) => revision)).toEqual([1, 3]);
  expect(await fixed.tenant.deliveries()).toMatchObject([{ status: "retry", attempts: 1 }]);
});

test.each(["standard", "plain", "weave"])(
  "a rotation of a %s secret says which secret signs, and that is the one",
  async (format) => {
    const { tenant, receiver, saved, path } = await setUp({ format });
    const second = await tenant.ok("POST", `${path}/secret/rotate`, { overlap_seconds: 3_600 });
    const third = await tenant.ok("POST", `${path}/secret/rotate`, { overlap_seconds: 60 });
    expect(third.previous.map(({ secret }) => secret)).toEqual([saved.secret, second.secret]);
    await tenant.emit();
    await receiver.received(1);

    const [{ body, headers }] = receiver.requests;
    for (const { secret, signs_from } of [third, ...third.previous]) {
      const check = expect(() => verify({ body, headers }, { secret, format }));
      if (signs_from && Date.parse(signs_from) <= Date.now()) check.not.toThrow();
      else check.toThrow("signature");
    }
    const [oldest, middle] = third.previous;
    expect(oldest.signs_until).toBe(oldest.expires_at);
    if (format === "standard") expect(Date.parse(third.signs_from)).toBeLessThanOrEqual(Date.now());
    else expect([third.signs_from, middle.signs_from]).toEqual([oldest.expires_at, null]);
  },
);
