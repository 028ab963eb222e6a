import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { handle } from "../harness/index.ts";
import {
  addEnvironment,
  auditOf,
  expectProblem,
  sharedInstallation,
  testReceiver,
} from "../harness/scenario.ts";

const weave = sharedInstallation();
const nowhere = { url: "http://127.0.0.1" };
const act = (tenant, { id }, action) => tenant.ok("POST", `${tenant.E}/subscriptions/${id}/${action}`);

function save(tenant, { id }, more = {}) {
  const request = {
    name: "orders",
    connection_revision_id: id,
    signing_slot: "token",
    path: "/",
    event_types: ["*"],
  };
  return tenant.request("POST", `${tenant.E}/subscriptions`, { ...request, ...more });
}

test("WV-DELIVERY-CONFIG has three causes, and none leaves anything behind", async () => {
  const tenant = await weave.newTenant();
  const connector = { kind: "connector", name: "weave-http", version: "2.0.0", digest: "sha256:aa" };
  const { id: connector_version_id } = await tenant.ok("POST", `${tenant.P}/definitions`, connector);
  for (const [connection, subscription, cause] of [
    [{ connector_version_id }, {}, "weave-http@1.0.0"],
    [{}, { signing_slot: "constructor" }, "signing_slot"],
    [{ config: { baseUrl: nowhere.url, auth: "none" }, secretRef: {} }, {}, "signing_slot"],
    [{ allowed_destinations: ["http://127.0.0.1:81"] }, {}, "allowed_destinations"],
  ]) {
    const response = await save(tenant, await tenant.connect(nowhere, connection), subscription);
    expectProblem(response, 422, "WV-DELIVERY-CONFIG");
    expect(response.body.message).toContain(cause);
  }
  expect(
    await weave.db.sql("select from weave.subscriptions where tenant_id = $1", [tenant.tenant_id]),
  ).toEqual([]);
});

test("a connection needs a published connector, and a handle granted to its own environment", async () => {
  const tenant = await weave.newTenant();
  const { name, connector_version_id, config, allowed_destinations } = await tenant.connect(nowhere);
  const request = { name, connector_version_id, config, allowed_destinations, secretRef: { token: handle } };
  for (const [{ E }, change, path] of [
    [tenant, { connector_version_id: randomUUID() }, "/connector_version_id"],
    [tenant, { secretRef: { token: "hunter2-hunter2-hunter2" } }, "/secretRef/token"],
    [await addEnvironment(tenant, "staging"), {}, "/secretRef/token"],
  ]) {
    const response = await tenant.request("POST", `${E}/connections`, { ...request, ...change });
    expectProblem(response, 422, "WV-CONNECTION", path);
    expect(response.text).not.toContain("hunter2");
  }
  expect((await tenant.ok("POST", `${tenant.E}/connections`, request)).revision).toBe(2);
});

test("a saved subscription is the request with its defaults, pinned to its saver and bound", async () => {
  const tenant = await weave.newTenant();
  const connection = await tenant.connect(nowhere);
  const { status, body } = await save(tenant, connection);
  const { principal_id } = tenant;
  expect(status).toBe(201);
  expect(body).toMatchObject({
    revision: 1,
    active: true,
    principal_id,
    statuses: [200, 202, 204],
    format: "weave",
    retry: { delays_seconds: [5, 30] },
  });
  expect(await tenant.ok("GET", `${tenant.E}/connection-source-bindings/${body.binding_id}`)).toMatchObject({
    connection_revision_id: connection.id,
    source_kind: "outbox-subscription",
    source_id: body.id,
    source_fingerprint: expect.stringMatching(/^[0-9a-f]{64}$/),
    principal_id,
    generation: 1,
    revoked: false,
  });
  expectProblem(await tenant.request("GET", `${tenant.E}/subscriptions/orders/secret`), 422, "WV-CONNECTION");
});

test("a new subscription gets no history, and queued deliveries keep their revision's pins", async () => {
  const tenant = await weave.newTenant();
  const [before, after] = [await testReceiver(() => 201), await testReceiver(() => 204)];
  await tenant.emit("old.thing");
  const first = await tenant.subscribe(before, { name: "orders", path: "/one", statuses: [201] });
  await act(tenant, first, "pause");
  const queued = await tenant.emit("old.thing");
  const second = await tenant.subscribe(after, { name: "orders", path: "/two", event_types: ["new.*"] });
  await tenant.emit("old.thing");
  const fresh = await tenant.emit("new.thing");
  await act(tenant, second, "resume");

  await tenant.until({ status: "delivered" }, 2);
  expect(await tenant.deliveries()).toMatchObject([
    { event_id: fresh.id, subscription_id: second.id },
    { event_id: queued.id, subscription_id: first.id },
  ]);
  expect([before.requests, after.requests]).toMatchObject([[{ url: "/one" }], [{ url: "/two" }]]);
  expect(second).toMatchObject({ revision: 2, destination_id: first.destination_id });
  expect(await tenant.ok("GET", `${tenant.E}/subscriptions/${first.id}`)).toEqual({
    ...first,
    active: false,
  });
  expect((await tenant.ok("GET", `${tenant.E}/subscriptions/orders`)).id).toBe(second.id);
});

test("disabling stops new matches, and what was queued still goes", async () => {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver();
  const earlier = await tenant.subscribe(receiver, { name: "orders" });
  const current = await tenant.subscribe(receiver, { name: "orders" });
  await act(tenant, current, "pause");
  await act(tenant, earlier, "disable");
  expect((await tenant.emit()).deliveries).toBe(1);

  expect((await act(tenant, current, "disable")).active).toBe(false);
  expect((await tenant.emit()).deliveries).toBe(0);
  await act(tenant, current, "resume");
  await tenant.until({ status: "delivered" });
});

test("revoking a binding parks its pending deliveries unsent, and no retry restores it", async () => {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver();
  const subscription = await tenant.subscribe(receiver);
  await act(tenant, subscription, "pause");
  await tenant.emit();
  for (const _ of [1, 2]) {
    const binding = await tenant.ok(
      "POST",
      `${tenant.E}/connection-source-bindings/${subscription.binding_id}/revoke`,
    );
    expect(binding).toMatchObject({ revoked: true, generation: 2 });
  }
  await act(tenant, subscription, "resume");

  const [incident] = await tenant.until({ code: "AUTHORITY_REVOKED" });
  expectProblem(
    await tenant.request("POST", `${tenant.E}/deliveries/${incident.id}/retry`),
    422,
    "WV-CONNECTION",
  );
  expect(await tenant.ok("POST", `${tenant.E}/deliveries/retry`)).toMatchObject({
    processed: 0,
    skipped: { binding_revoked: 1 },
  });
  expect(receiver.requests).toEqual([]);
  expect(await auditOf(tenant, "delivery.incident")).toMatchObject([
    { resource_id: incident.id, principal_id: subscription.principal_id, actor: "outbox-dispatcher" },
  ]);
});
