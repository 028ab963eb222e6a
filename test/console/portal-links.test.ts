import { routes } from "@weave-outbox/core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { explicitMode } from "../cli/terminal.ts";
import { runWeave, startInstallation, startReceiver } from "../harness/index.ts";
import { makeLink } from "../portal/links.ts";

let weave;
let receiver;
beforeAll(async () => {
  [weave, receiver] = await Promise.all([startInstallation(), startReceiver()]);
});
afterAll(() => Promise.all([weave.stop(), receiver.stop()]));

const linkTo = (...terms) => makeLink(receiver, ...terms);

test("a link carries its token in the fragment, and the token is kept nowhere", async () => {
  const tenant = await weave.newTenant();
  const link = await linkTo(tenant);
  expect(link.url).toBe(
    `${weave.url}/console/${tenant.tenant_id}/${tenant.project_id}/${tenant.environment_id}/portal/#token=${link.token}`,
  );
  expect(Date.parse(link.expires_at) - Date.parse(link.created_at)).toBe(3_600_000);
  await link.save("mine");
  const audit = await tenant.ok("GET", `${tenant.T}/audit`);
  expect(audit.items[0]).toMatchObject({
    action: "subscription.save",
    actor: "portal",
    principal_id: link.id,
  });
  const kept = [audit, await tenant.ok("GET", `${tenant.E}/portal-links`), weave.api.output()];
  expect(JSON.stringify([kept, await weave.db.sql("table weave.portal_links")])).not.toContain(link.token);
});

test("the CLI makes a link", async () => {
  const { stdout } = await runWeave(
    "portal-links create --event-types invoice.* --expires-in-seconds 600 --output json".split(" "),
    { env: explicitMode(weave.url, weave) },
  );
  const session = await weave.ok("GET", `${weave.E}/session`, undefined, JSON.parse(stdout).token);
  expect(session.portal_link.event_types).toEqual(["invoice.*"]);
});

test("links use the public URL when one is set", async () => {
  const api = await weave.startApi({ WEAVE_PUBLIC_URL: "https://hooks.example.com/" });
  const response = await fetch(`${api.url}${weave.E}/portal-links`, {
    method: "POST",
    headers: { authorization: `Bearer ${weave.token}` },
    body: JSON.stringify({ event_types: ["*"] }),
  });
  expect((await response.json()).url).toMatch(/^https:\/\/hooks\.example\.com\/console\//);
  await api.stop();
});

test("every route outside subscriptions and deliveries is refused, and every route in another scope", async () => {
  const [tenant, stranger] = [await weave.newTenant(), await weave.newTenant()];
  const link = await linkTo(tenant);
  await tenant.ok("POST", `${tenant.P}/environments`, { name: "other" });
  const admitted = async (scope) => {
    const paths = new Set();
    for (const [method, template] of Object.values(routes)) {
      const path = template.replace(/\{(\w+)\}/g, (_, part) => scope[part] ?? crypto.randomUUID());
      const { status } = await tenant.request(method, path, undefined, link.token);
      if (status !== 403)
        paths.add(
          template
            .split("{environment}/")
            .at(-1)
            .replace(/^(subscriptions|deliveries)\/.*/, "$1"),
        );
    }
    return [...paths].sort();
  };
  const own = { tenant: tenant.tenant_id, project: "default", environment: "default" };
  expect(await admitted(own)).toEqual([
    "deliveries",
    "event-types",
    "event-types/{id}",
    "events/{id}",
    "filters/try",
    "incident-groups",
    "session",
    "statistics",
    "subscription-health",
    "subscriptions",
  ]);
  expect(await admitted({ ...own, environment: "other" })).toEqual([]);
  expect(await admitted({ ...own, environment: "absent" })).toEqual([]);
  expect(await admitted({ ...own, tenant: stranger.tenant_id })).toEqual([]);
});

test("an operator's subscriptions, with their deliveries and events, are out of reach", async () => {
  const tenant = await weave.newTenant();
  const terms = { event_types: ["invoice.*"], statuses: [200], retry: { delays_seconds: [] } };
  const byUrl = await tenant.subscribeByUrl(receiver, terms);
  const reviewed = await tenant.subscribe(receiver, terms);
  const event = await tenant.emit("invoice.paid");
  const incidents = await tenant.until({ status: "incident" }, 2);
  const link = await linkTo(tenant);

  for (const list of [
    "/subscriptions",
    "/subscription-health",
    "/deliveries",
    `/deliveries?event_id=${event.id}`,
  ]) {
    expect((await link.read(list)).items, list).toEqual([]);
  }
  expect((await link.read("/incident-groups")).groups).toEqual([]);
  expect((await link.request("POST", "/deliveries/retry")).body.processed).toBe(0);
  expect((await link.request("POST", "/deliveries/hasten")).body.processed).toBe(0);
  expect(await link.status("GET", `/events/${event.id}`)).toBe(404);
  for (const { id, name, destination_id } of [byUrl, reviewed]) {
    expect((await link.save(name)).status).toBe(403);
    // A name that spells another's id must give no hold on it.
    await link.save(destination_id, { event_types: ["invoice.voided"] });
    for (const path of ["", "/secret", "/health"]) {
      expect(await link.status("GET", `/subscriptions/${id}${path}`), path).toBe(404);
    }
    for (const action of ["disable", "pause", "resume", "test", "replay", "secret/rotate"]) {
      expect(await link.status("POST", `/subscriptions/${name}/${action}`), action).toBe(404);
    }
  }
  for (const { id } of incidents) {
    expect(await link.status("GET", `/deliveries/${id}/attempts`)).toBe(404);
    expect(await link.status("POST", `/deliveries/${id}/retry`)).toBe(404);
  }
  const { connection_revision_id } = reviewed;
  const onConnection = { name: "sly", connection_revision_id, path: "/", event_types: ["invoice.paid"] };
  expect(await link.status("POST", "/subscriptions", onConnection)).toBe(403);
});

test("an operator who saves over a customer's subscription takes it over", async () => {
  const tenant = await weave.newTenant();
  const link = await linkTo(tenant);
  await link.save("shared");
  await tenant.subscribeByUrl(receiver, { name: "shared", event_types: ["invoice.*"] });
  expect(await link.status("GET", "/subscriptions/shared/secret")).toBe(404);
  expect((await link.save("shared")).status).toBe(403);
});

test("an import can hand subscriptions to the portal, also later, but none that has had a connection", async () => {
  const tenant = await weave.newTenant();
  const link = await linkTo(tenant);
  const terms = { url: receiver.url, event_types: ["invoice.*"] };
  await tenant.subscribe(receiver, { name: "reviewed", event_types: terms.event_types });
  const lines = [{ name: "theirs" }, { name: "ours", portal: false }, { name: "reviewed" }];
  const stdin = lines.map((line) => JSON.stringify({ ...line, ...terms })).join("\n");
  const load = async (...flags) => {
    const args = ["subscriptions", "import", "-", "--output", "json", ...flags];
    return JSON.parse((await runWeave(args, { stdin, env: explicitMode(weave.url, tenant) })).stdout);
  };
  const seen = async () => (await link.read("/subscription-health")).items.map(({ name }) => name);

  await load();
  expect(await seen()).toEqual([]);
  expect(await load("--portal")).toMatchObject({
    updated: 1,
    unchanged: 1,
    errors: [{ line: 3, error: expect.stringContaining("reviewed connection") }],
  });
  expect(await seen()).toEqual(["theirs"]);
  expect(await load("--portal")).toMatchObject({ unchanged: 2 });
  expect([(await link.save("theirs")).status, (await link.save("ours")).status]).toEqual([201, 403]);
});

test("a link subscribes only to the event types that it offers", async () => {
  const tenant = await weave.newTenant();
  const [wide, narrow] = [await linkTo(tenant, ["*"]), await linkTo(tenant, ["invoice.*"])];
  for (const type of ["*", "order.placed", "run.transition"]) {
    const { status, body } = await narrow.save("greedy", { event_types: ["invoice.paid", type] });
    expect([status, body.diagnostics[0].path], type).toEqual([403, "/event_types"]);
  }
  expect((await wide.save("greedy", { event_types: ["run.transition"] })).status).toBe(403);
});

test("a link never has more authority than its maker has now", async () => {
  const tenant = await weave.newTenant();
  const create = async (grants) =>
    (
      await tenant.request(
        "POST",
        `${tenant.E}/portal-links`,
        { event_types: ["*"] },
        (
          await tenant.member(grants)
        ).token,
      )
    ).status;
  expect(await create(["deployer", "operator"])).toBe(403);
  expect(await create([{ role: "deployer", resources: ["one"] }, "viewer"])).toBe(403);

  const maker = await tenant.member(["deployer", "viewer"]);
  const link = await linkTo(tenant, ["*"], maker.token);
  expect((await link.save("mine")).status).toBe(201);
  expect(await link.status("POST", "/deliveries/retry")).toBe(403);
  await tenant.ok("POST", `${tenant.T}/grants/${maker.grants[1].id}/revoke`);
  expect(await link.status("GET", "/subscriptions")).toBe(403);
  const [token] = (await tenant.ok("GET", `${tenant.T}/tokens?principal_id=${maker.id}`)).items;
  await tenant.ok("POST", `${tenant.T}/tokens/${token.id}/revoke`);
  expect(await link.status("GET", "/subscriptions")).toBe(401);
});

test("subscriptions keep delivering after their links expire or are revoked", async () => {
  const tenant = await weave.newTenant();
  const [expired, revoked] = [await linkTo(tenant), await linkTo(tenant)];
  await expired.save("first");
  await revoked.save("second");
  await weave.db.sql("update weave.portal_links set expires_at = now() where id = $1", [expired.id]);
  await tenant.ok("POST", `${tenant.E}/portal-links/${revoked.id}/revoke`);
  expect(await expired.status("GET", "/subscriptions")).toBe(401);
  expect(await revoked.status("GET", "/subscriptions")).toBe(401);

  const event = await tenant.emit("invoice.paid", { total: 7 });
  await tenant.until({ status: "delivered" }, 2);
  const later = await linkTo(tenant);
  expect((await later.read("/deliveries")).items).toHaveLength(2);
  expect((await later.read(`/events/${event.id}`)).data).toEqual({ total: 7 });
});

test("a new link clears away its tenant's links that expired over a week ago", async () => {
  const [tenant, stranger] = [await weave.newTenant(), await weave.newTenant()];
  const expiredLink = async (owner, days) => {
    const { id } = await linkTo(owner);
    const backdate = "update weave.portal_links set expires_at = now() - $2 * interval '1 day' where id = $1";
    await weave.db.sql(backdate, [id, days]);
    return id;
  };
  const listed = async (owner) =>
    (await owner.ok("GET", `${owner.E}/portal-links`)).items.map(({ id }) => id);
  const [recent, strangers] = [await expiredLink(tenant, 6), await expiredLink(stranger, 8)];
  await expiredLink(tenant, 8);

  const { id } = await linkTo(tenant);
  expect([await listed(tenant), await listed(stranger)]).toEqual([[id, recent], [strangers]]);
});
