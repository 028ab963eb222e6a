import { expect, test } from "vitest";
import { expectProblem, sharedInstallation, testReceiver } from "../harness/scenario.ts";

const weave = sharedInstallation();
const nowhere = { url: "http://127.0.0.1" };
const environment = { project: "default", environment: "default" };
const manager = ["tenant_admin", "deployer"];
const here = (role) => ({ role, scope: environment });
const only = (role, ...resources) => ({ role, resources });

async function saveAs(tenant, { token }, request) {
  const { status, body } = await tenant.request("POST", `${tenant.E}/subscriptions`, request, token);
  return status === 201 ? "saved" : `${status} ${/needs (.*) on this/.exec(body.message)?.[1]}`;
}

test.each([
  [[...manager, "viewer"], "run.transition", "saved"],
  [["tenant_admin", "viewer"], "run.transition", "403 subscription.manage"],
  [["deployer", "viewer"], "run.transition", "403 connection.manage"],
  [manager, "run.transition", "403 run.read"],
  [[...manager, "developer"], "run.transition", "403 run.read"],
  [[...manager, only("viewer", "one-run")], "run.transition", "403 run.read"],
  [manager, "activation.retired", "403 catalog.read"],
  [[...manager, here("developer")], "activation.retired", "saved"],
  [[...manager, here("viewer")], "definition.published", "403 catalog.read"],
  [[...manager, { role: "developer", scope: { project: "default" } }], "definition.published", "saved"],
  [[...manager, "developer", "operator"], "invoice.*", "403 event.read"],
  [[...manager, "developer"], "weave.destination.failing", "403 delivery.read"],
])("%j subscribing a connection to %s: %s", async (grants, type, outcome) => {
  const { id } = await weave.connect(nowhere);
  const request = { name: "checked", connection_revision_id: id, path: "/", event_types: [type] };
  expect(await saveAs(weave, await weave.member(grants), request)).toBe(outcome);
});

test("connection.bind is needed on that exact connection", async () => {
  const tenant = await weave.newTenant();
  const first = await tenant.connect(nowhere, { name: "receiver" });
  const second = await tenant.connect(nowhere, { name: "receiver" });
  const member = await tenant.member([
    "tenant_admin",
    "viewer",
    only("deployer", "orders", first.id.toUpperCase()),
  ]);
  const on = ({ id }) => ({ name: "orders", connection_revision_id: id, path: "/", event_types: ["*"] });
  expect(await saveAs(tenant, member, on(first))).toBe("saved");
  expect(await saveAs(tenant, member, on(second))).toBe("403 connection.bind");
});

test("a grant on one connection shows only it and its bindings", async () => {
  const tenant = await weave.newTenant();
  const [own, other] = [await tenant.subscribe(nowhere), await tenant.subscribe(nowhere)];
  const limited = tenant.at(await tenant.member([only("tenant_admin", own.connection_revision_id)]));
  const { E, T } = tenant;
  expect((await limited.ok("GET", `${E}/connections`)).items).toMatchObject([
    { id: own.connection_revision_id },
  ]);
  expect((await limited.ok("GET", `${E}/connection-source-bindings`)).items).toMatchObject([
    { id: own.binding_id },
  ]);
  expectProblem(
    await limited.request("POST", `${E}/connection-source-bindings/${other.binding_id}/revoke`),
    404,
    "WV-NOT-FOUND",
  );
  for (const path of [
    `${E}/connections/${other.connection_revision_id}`,
    `${T}/grants`,
    `${T}/audit`,
    `${T}/projects`,
  ]) {
    expectProblem(await limited.request("GET", path), 403, "WV-FORBIDDEN");
  }
  expectProblem(await limited.request("POST", `${T}/projects`, { name: "new" }), 403, "WV-FORBIDDEN");
});

test("a URL needs only subscription.manage and read authority, and cannot take a reviewed name over", async () => {
  const tenant = await weave.newTenant();
  await tenant.subscribe(nowhere, { name: "reviewed" });
  await tenant.subscribeByUrl(nowhere, { name: "runs", event_types: ["run.transition"] });
  for (const [grants, name, type, outcome] of [
    [[here("deployer"), here("viewer")], "mine", "*", "saved"],
    [["deployer"], "other", "*", "403 event.read"],
    [[only("deployer", "mine"), "viewer"], "mine", "*", "saved"],
    [[only("deployer", "mine"), "viewer"], "other", "*", "403 subscription.manage"],
    [["deployer", "viewer"], "reviewed", "*", "403 connection.manage"],
    // The run events that this name has matched could be replayed to the new URL.
    [["deployer", "developer"], "runs", "activation.retired", "403 run.read"],
  ]) {
    const request = { name, url: "http://127.0.0.1/new", event_types: [type] };
    expect(await saveAs(tenant, await tenant.member(grants), request), name).toBe(outcome);
  }
});

test("an owner's lost grant makes incidents, and a retry waits until it is restored", async () => {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver();
  const owner = await tenant.member([...manager, "viewer"]);
  await tenant.subscribe(receiver, {}, owner.token);
  await tenant.ok("POST", `${tenant.T}/grants/${owner.grants[2].id}/revoke`);
  expect((await tenant.emit()).deliveries).toBe(1);

  const [incident] = await tenant.until({ code: "AUTHORITY_REVOKED" });
  const retry = () => tenant.request("POST", `${tenant.E}/deliveries/${incident.id}/retry`);
  expectProblem(await retry(), 403, "WV-FORBIDDEN");
  expect((await tenant.ok("POST", `${tenant.E}/deliveries/retry`)).skipped).toEqual({ authority_revoked: 1 });
  expect(receiver.requests).toEqual([]);

  await tenant.ok("POST", `${tenant.T}/grants`, { principal_id: owner.id, role: "viewer" });
  expect((await retry()).status).toBe(200);
  await tenant.until({ status: "delivered" });
});

test("deliveries outlive their owner's token, and a URL's outlive its maker", async () => {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver();
  const [owner, visitor] = [
    await tenant.member([...manager, "viewer"]),
    await tenant.member(["deployer", "viewer"]),
  ];
  await tenant.subscribe(receiver, {}, owner.token);
  expect((await tenant.at(visitor).subscribeByUrl(receiver)).principal_id).toBe(tenant.environment_id);
  await weave.db.sql("update weave.tokens set expires_at = now() where principal_id = $1", [owner.id]);
  await tenant.ok("POST", `${tenant.T}/principals/${visitor.id}/deactivate`);

  await tenant.emit();
  await tenant.until({ status: "delivered" }, 2);
});
