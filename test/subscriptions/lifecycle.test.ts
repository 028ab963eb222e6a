import { expect, test } from "vitest";
import { expectProblem, noRetries, sharedInstallation, testReceiver } from "../harness/scenario.ts";

const weave = sharedInstallation({ env: { WEAVE_MAX_ACTIVE_SUBSCRIPTIONS: "2" } });

async function setUp(settings = {}, handler = undefined) {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver(handler)];
  const saved = await tenant.subscribeByUrl(receiver, { name: "orders", ...settings });
  const path = `${tenant.E}/subscriptions/orders`;
  return { tenant, receiver, saved, path, act: (action) => tenant.ok("POST", `${path}/${action}`) };
}

test("disabling parks a paused backlog at once, and after enabling it can be retried, in order", async () => {
  const { tenant, receiver, act } = await setUp({ ordered: true });
  await act("pause");
  const ids = [];
  for (let n = 0; n < 30; n++) ids.push((await tenant.emit("thing.happened", {}, { ordering_key: "k" })).id);
  expect(await act("disable")).toMatchObject({ active: false, enabled: false });
  const parked = await tenant.deliveries({ code: "SUBSCRIPTION_DISABLED" });
  expect(parked).toHaveLength(30);
  expect((await tenant.emit()).deliveries).toBe(0);
  expectProblem(
    await tenant.request("POST", `${tenant.E}/deliveries/${parked[0].id}/retry`),
    409,
    "WV-DELIVERY-STATE",
  );

  expect(await act("enable")).toMatchObject({ active: true, paused: false, revision: 1 });
  expect(receiver.requests).toEqual([]);
  expect((await tenant.ok("POST", `${tenant.E}/deliveries/retry`, {})).processed).toBe(30);
  await tenant.until({ status: "delivered" }, 30);
  expect(receiver.requests.map(({ headers }) => headers["webhook-id"])).toEqual(ids);
});

test("disabling parks retries that are waiting, across batches, and leaves a neighbour's alone", async () => {
  const { tenant, receiver, act } = await setUp({ retry: { delays_seconds: [3_600] } }, () => 500);
  await tenant.emit();
  await tenant.until({ status: "retry" });
  await act("pause");
  await tenant.subscribeByUrl(receiver, { name: "other" });
  await tenant.ok("POST", `${tenant.E}/subscriptions/other/pause`);
  await tenant.emitMany(3_000);
  await act("disable");
  const health = (name) => tenant.ok("GET", `${tenant.E}/subscriptions/${name}/health`);
  await expect
    .poll(() => health("orders"), { timeout: 20_000 })
    .toMatchObject({ backlog: 0, open_incidents: 3_001 });
  expect(await health("other")).toMatchObject({ backlog: 3_000, open_incidents: 0 });
});

test("disabling by an earlier revision's id disables the subscription", async () => {
  const { tenant, saved, path } = await setUp();
  await tenant.ok("PATCH", path, { timeout_seconds: 9 });
  const answer = await tenant.ok("POST", `${tenant.E}/subscriptions/${saved.id}/disable`);
  expect(answer).toMatchObject({ active: false, enabled: false });
  expect((await tenant.emit()).deliveries).toBe(0);
});

test("an edit leaves a disabled subscription disabled, and enabling needs room and read authority", async () => {
  const { tenant, receiver, path, act } = await setUp();
  await act("disable");
  await tenant.subscribeByUrl(receiver, { name: "second" });
  await tenant.subscribeByUrl(receiver, { name: "third" });
  expect(await tenant.ok("PATCH", path, { timeout_seconds: 9 })).toMatchObject({
    revision: 2,
    enabled: false,
  });
  expectProblem(await tenant.request("POST", `${path}/enable`), 409, "WV-SUBSCRIPTION-LIMIT");
  await tenant.ok("DELETE", `${tenant.E}/subscriptions/third`);
  const { token } = await tenant.member(["deployer"]);
  expectProblem(await tenant.request("POST", `${path}/enable`, undefined, token), 403, "WV-FORBIDDEN");
  for (const answer of await Promise.all([act("enable"), act("enable")])) expect(answer.enabled).toBe(true);
});

test("deleting ends its deliveries, removes its secrets, keeps its history and frees its name", async () => {
  const { tenant, receiver, saved, path, act } = await setUp(noRetries, () => 500);
  await tenant.emit();
  await tenant.until({ status: "incident" });
  await act("pause");
  await tenant.emit();
  expect(await tenant.ok("DELETE", path)).toMatchObject({ enabled: false, deleted_at: expect.any(String) });

  const closed = await tenant.deliveries({ closed: true });
  expect(closed.map(({ code }) => code)).toEqual(["SUBSCRIPTION_DISABLED", "RECEIVER_FAILURE"]);
  expect(await tenant.attempts(closed[1])).toHaveLength(1);
  expect(
    await weave.db.sql("select from weave.stored_secrets where tenant_id = $1", [tenant.tenant_id]),
  ).toEqual([]);
  for (const list of ["subscriptions", "subscription-health"])
    expect((await tenant.ok("GET", `${tenant.E}/${list}`)).items).toEqual([]);
  expectProblem(await tenant.request("DELETE", path), 404, "WV-NOT-FOUND");

  const heir = await tenant.subscribeByUrl(receiver, { name: "orders" });
  expect(heir).toMatchObject({ revision: 1, paused: false });
  expect(heir.secret).not.toBe(saved.secret);
  expect(await tenant.deliveries({ subscription: "orders" })).toEqual([]);
  for (const action of ["enable", "disable", "replay", "secret/rotate"]) {
    expectProblem(
      await tenant.request("POST", `${tenant.E}/subscriptions/${saved.id}/${action}`),
      404,
      "WV-NOT-FOUND",
    );
  }
  expect((await tenant.request("POST", `${tenant.E}/deliveries/${closed[0].id}/retry`)).status).toBe(409);
  expect(receiver.requests).toHaveLength(1);
});

test("on a reviewed connection, disabling still sends the backlog, and deleting revokes the binding", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  const { binding_id } = await tenant.subscribe(receiver, { name: "orders" });
  const path = `${tenant.E}/subscriptions/orders`;
  await tenant.ok("POST", `${path}/pause`);
  await tenant.emit();
  await tenant.ok("POST", `${path}/disable`);
  await tenant.ok("POST", `${path}/resume`);
  await tenant.until({ status: "delivered" });

  await tenant.ok("POST", `${path}/enable`);
  await tenant.ok("POST", `${path}/pause`);
  await tenant.emit();
  await tenant.ok("DELETE", path);
  expect(await tenant.deliveries({ closed: true })).toHaveLength(1);
  expect((await tenant.ok("GET", `${tenant.E}/connection-source-bindings/${binding_id}`)).revoked).toBe(true);
});
