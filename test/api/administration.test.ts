import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { addEnvironment, auditOf, expectProblem, sharedInstallation } from "../harness/scenario.ts";

const weave = sharedInstallation({ dispatcher: false });
const nowhere = { url: "http://127.0.0.1" };
const configurer = ["tenant_admin", "deployer", "viewer"];
const whoIs = (tenant, token) => tenant.request("GET", `${tenant.T}/identity`, undefined, token);

test("the same name again is the same tenant, project or environment", async () => {
  const tenant = await weave.newTenant();
  for (const path of ["/admin/tenants", `${tenant.T}/projects`, `${tenant.P}/environments`]) {
    const [first, second] = await Promise.all([1, 2].map(() => tenant.ok("POST", path, { name: "Café 42" })));
    expect(second).toEqual(first);
    expect((await tenant.ok("GET", `${path}?limit=1`)).items).toMatchObject([first]);
    expectProblem(await tenant.request("POST", path, { name: "a/b" }), 422, "WV-VALIDATION", "/name");
  }
  expect(await auditOf(tenant, "project.create")).toHaveLength(1);
});

test("a path takes an id first, and then a name, even one that looks like an id", async () => {
  const tenant = await weave.newTenant();
  const customer = randomUUID();
  await addEnvironment(tenant, "named", customer);
  await addEnvironment(tenant, "shadowed", tenant.project_id);
  const environmentsOf = async (project) =>
    (await tenant.ok("GET", `${tenant.T}/projects/${project}/environments`)).items;
  expect(await environmentsOf(customer)).toMatchObject([{ name: "named" }]);
  expect(await environmentsOf(tenant.project_id)).toMatchObject([{ name: "default" }]);
});

test("a wider scope covers narrower ones, and never the reverse", async () => {
  const tenant = await weave.newTenant();
  const places = [
    tenant,
    await addEnvironment(tenant, "staging"),
    await addEnvironment(tenant, "live", "other"),
  ];
  const paths = [...places.map(({ E }) => E), tenant.T].map((base) => `${base}/deliveries`);
  for (const [home, statuses] of [
    [{}, [200, 200, 200, 200]],
    [{ project: "default" }, [200, 200, 403, 403]],
    [{ project: "default", environment: "default" }, [200, 403, 403, 403]],
  ]) {
    const viewer = tenant.at(await tenant.member(["viewer"], home));
    const responses = await Promise.all(paths.map((path) => viewer.request("GET", path)));
    expect(responses.map(({ status }) => status)).toEqual(statuses);
  }
});

test("an outsider cannot tell which tenants and projects exist", async () => {
  const outsider = weave.at(await weave.member(["viewer"], { project: "default" }));
  for (const base of ["/api/v1/tenants/nobody", `${weave.T}/projects/nothing/environments/default`]) {
    expectProblem(await outsider.request("GET", `${base}/deliveries`), 403, "WV-FORBIDDEN");
  }
});

test("an administrator of one project has no way to a wider scope", async () => {
  const tenant = await weave.newTenant();
  await addEnvironment(tenant, "live", "other");
  const home = { project: "default" };
  const admin = await tenant.member([{ role: "tenant_admin", scope: home }]);
  const wider = await tenant.member(["viewer"]);
  const [widerToken] = (await tenant.ok("GET", `${tenant.T}/tokens?principal_id=${wider.id}`)).items;
  const own = tenant.at(admin);

  for (const [route, body] of [
    ["grants", { principal_id: admin.id, role: "viewer" }],
    ["grants", { principal_id: admin.id, role: "viewer", scope: { project: "other" } }],
    ["grants", { principal_id: admin.id, role: "platform_admin", scope: home }],
    ["principals", { name: "wider" }],
    ["tokens", { principal_id: wider.id }],
    ["tokens", { principal_id: tenant.principal_id }],
    [`tokens/${widerToken.id}/revoke`],
    [`grants/${wider.grants[0].id}/revoke`],
    [`principals/${wider.id}/deactivate`],
    ["projects", { name: "more" }],
  ]) {
    expectProblem(await own.request("POST", `${tenant.T}/${route}`, body), 403, "WV-FORBIDDEN");
  }

  const colleague = await own.member(["viewer"], home);
  for (const list of ["principals", "tokens"])
    expect((await own.ok("GET", `${tenant.T}/${list}`)).items).toHaveLength(1);
  for (const list of ["grants", "audit"]) {
    const { items } = await own.ok("GET", `${tenant.T}/${list}`);
    expect([...new Set(items.map(({ project_id }) => project_id))]).toEqual([tenant.project_id]);
  }
  // The project's administrator can act as this principal, so nobody may give it more.
  const widening = { principal_id: colleague.id, role: "viewer" };
  expectProblem(await tenant.request("POST", `${tenant.T}/grants`, widening), 422, "WV-VALIDATION", "/scope");
});

test("a tenant's administrator cannot act as the platform, another tenant or an environment", async () => {
  const tenant = await weave.newTenant();
  const admin = tenant.at(await tenant.member(["tenant_admin"]));
  const tokenFor = (principal_id) => admin.request("POST", `${tenant.T}/tokens`, { principal_id });
  expectProblem(await tokenFor(tenant.principal_id), 403, "WV-FORBIDDEN");
  expectProblem(await tokenFor((await weave.member([])).id), 404, "WV-NOT-FOUND");
  expectProblem(await tokenFor(tenant.environment_id), 404, "WV-NOT-FOUND");
});

test("a token ends when it expires or is revoked, or its principal is deactivated", async () => {
  const tenant = await weave.newTenant();
  const member = await tenant.member(["viewer"]);
  const issue = (more = {}) =>
    tenant.request("POST", `${tenant.T}/tokens`, { principal_id: member.id, ...more });
  const [expiring, revoked] = [(await issue({ expires_at: "2999-01-01" })).body, (await issue()).body];
  const statuses = () =>
    Promise.all([expiring, revoked, member].map(async ({ token }) => (await whoIs(tenant, token)).status));
  expect(await statuses()).toEqual([200, 200, 200]);
  expectProblem(await issue({ expires_at: "2020-01-01" }), 422, "WV-VALIDATION", "/expires_at");

  await weave.db.sql("update weave.tokens set expires_at = now() where id = $1", [expiring.id]);
  expect(await statuses()).toEqual([401, 200, 200]);
  for (const _ of [1, 2]) await tenant.ok("POST", `${tenant.T}/tokens/${revoked.id}/revoke`);
  expect(await statuses()).toEqual([401, 401, 200]);
  expect(await auditOf(tenant, "token.revoke")).toHaveLength(1);
  await tenant.ok("POST", `${tenant.T}/principals/${member.id}/deactivate`);
  expect(await statuses()).toEqual([401, 401, 401]);
  expectProblem(await issue(), 422, "WV-VALIDATION", "/principal_id");
  expect((await tenant.request("GET", `${tenant.T}/tokens`)).text).not.toMatch(/wv_|sha256/);
});

test("granting the same thing twice makes one grant, so one revocation ends it", async () => {
  const tenant = await weave.newTenant();
  const { grants, token } = await tenant.member(["viewer", "viewer"]);
  expect(grants[1]).toEqual(grants[0]);
  await tenant.ok("POST", `${tenant.T}/grants/${grants[0].id}/revoke`);
  expectProblem(await whoIs(tenant, token), 403, "WV-FORBIDDEN");
});

test("revoking a grant counts the active subscriptions that depend on it", async () => {
  const tenant = await weave.newTenant();
  const owner = await tenant.member([...configurer, "developer", "publisher"]);
  for (const type of ["run.transition", "invoice.*", "definition.published"]) {
    await tenant.subscribe(nowhere, { event_types: [type] }, owner.token);
  }
  await tenant.at(owner).subscribeByUrl(nowhere);
  await tenant.ok(
    "POST",
    `${tenant.E}/subscriptions/${(await tenant.subscribe(nowhere, {}, owner.token)).id}/disable`,
  );
  const revoke = (grant, dry_run) => tenant.ok("POST", `${tenant.T}/grants/${grant.id}/revoke`, { dry_run });

  const trials = await Promise.all(owner.grants.map((grant) => revoke(grant, true)));
  expect(trials.map(({ dependent_subscriptions }) => dependent_subscriptions)).toEqual([3, 3, 2, 0, 0]);
  expect((await whoIs(tenant, owner.token)).body.grants).toHaveLength(5);
  expect(await revoke(owner.grants[2], false)).toMatchObject({
    dependent_subscriptions: 2,
    revoked_at: expect.any(String),
  });
});

test("deactivating a platform principal counts its subscriptions in every tenant", async () => {
  const { id: principal_id } = await weave.ok("POST", "/admin/principals", { name: "integrator" });
  const { token } = await weave.ok("POST", "/admin/tokens", { principal_id });
  for (const tenant of [await weave.newTenant(), await weave.newTenant()]) {
    for (const role of configurer) await tenant.ok("POST", `${tenant.T}/grants`, { principal_id, role });
    await tenant.subscribe(nowhere, {}, token);
  }
  const answer = await weave.ok("POST", `/admin/principals/${principal_id}/deactivate`);
  expect(answer).toMatchObject({ dependent_subscriptions: 2, deactivated_at: expect.any(String) });
});

test("a departed person's subscriptions become the caller's, as new revisions", async () => {
  const tenant = await weave.newTenant();
  const [departed, heir, unfit] = await Promise.all(
    [configurer, configurer, ["deployer"]].map((roles) => tenant.member(roles)),
  );
  const kept = await tenant.subscribe(
    nowhere,
    { path: "/kept", statuses: [201], ordered: true },
    departed.token,
  );
  const cut = await tenant.subscribe(nowhere, {}, departed.token);
  await tenant.ok("POST", `${tenant.E}/connection-source-bindings/${cut.binding_id}/revoke`);
  const left = await tenant.ok("POST", `${tenant.T}/principals/${departed.id}/deactivate`);
  expect(left.dependent_subscriptions).toBe(1);
  const transfer = ({ token }, dry_run = false) =>
    tenant.ok(
      "POST",
      `${tenant.T}/subscriptions/transfer`,
      { from_principal_id: departed.id, dry_run },
      token,
    );
  const current = () => tenant.ok("GET", `${tenant.E}/subscriptions/${kept.name}`);

  expect((await transfer(unfit)).transferred).toBe(0);
  const outcome = {
    transferred: 1,
    skipped: [{ id: cut.id, name: cut.name, error: expect.stringContaining("revoked") }],
  };
  expect(await transfer(heir, true)).toEqual(outcome);
  expect(await current()).toEqual(kept);
  expect(await transfer(heir)).toEqual(outcome);
  const { id, binding_id, created_at, changed_by, ...terms } = kept;
  expect(await current()).toMatchObject({
    ...terms,
    revision: 2,
    changed_by: { id: heir.id },
    principal_id: heir.id,
  });
  expect((await transfer(heir)).transferred).toBe(0);
});

test("the audit trail names who did what, in which request, newest first", async () => {
  const tenant = await weave.newTenant();
  const member = await tenant.member(configurer);
  const own = tenant.at(member);
  const subscription = await own.subscribe(nowhere);
  const { headers } = await own.request("POST", `${tenant.E}/subscriptions/${subscription.id}/disable`);

  const { items } = await tenant.ok("GET", `${tenant.T}/audit?principal_id=${member.id}`);
  expect(items.map(({ action }) => action)).toEqual([
    "subscription.disable",
    "subscription.save",
    "connection.create",
  ]);
  expect(items[0]).toMatchObject({
    principal_name: expect.stringMatching(/^member-/),
    actor: "api",
    environment_id: tenant.environment_id,
    request_id: headers.get("x-weave-request-id"),
  });
  expect((await tenant.ok("GET", `${tenant.T}/audit?resource_id=${subscription.id}`)).items).toEqual(
    items.slice(0, 2),
  );
});
