import { randomUUID } from "node:crypto";
import { operations, routes } from "@weave-outbox/core";
import { expect, test } from "vitest";
import { noRetries, sharedInstallation, testReceiver } from "../harness/scenario.ts";
import { makeLink, operatorWords } from "./links.ts";

const weave = sharedInstallation();
const names = async (link) => (await link.read("/subscription-health")).items.map(({ name }) => name);
const refusal = ({ status, body }) => [status, body.diagnostics?.[0]?.path];

test("a subscription to a type that is no longer offered is shown, and can be narrowed, disabled and deleted", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  await (await makeLink(receiver, tenant, ["invoice.*", "order.placed"])).save("mine");
  const link = await makeLink(receiver, tenant, ["invoice.*"]);
  const S = "/subscriptions/mine";
  expect(await names(link)).toEqual(["mine"]);

  expect(await link.status("PATCH", S, { timeout_seconds: 9 })).toBe(200);
  expect((await link.request("POST", `${S}/disable`)).body.enabled).toBe(false);
  expect(refusal(await link.request("POST", `${S}/enable`))).toEqual([403, "/event_types"]);
  const both = { event_types: ["invoice.*", "order.placed"] };
  expect(refusal(await link.save("mine", both))).toEqual([403, "/event_types"]);
  expect(await link.status("PATCH", S, { event_types: ["invoice.*"] })).toBe(200);
  expect((await link.request("POST", `${S}/enable`)).body.enabled).toBe(true);
  expect(refusal(await link.request("PATCH", S, both))).toEqual([403, "/event_types"]);
  expect(await link.status("DELETE", S)).toBe(200);
});

test("a subscription imported for every type is shown to a link that offers two, which gains nothing by it", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver(() => 500)];
  const place = { project: "default", environment: "default", portal: true };
  const imported = {
    ...place,
    ...noRetries,
    name: "all",
    url: receiver.url,
    event_types: ["*"],
    keep_responses: true,
  };
  await tenant.ok("POST", `${tenant.T}/subscriptions/import`, { subscriptions: [imported] });
  const [offered, withheld] = [
    await tenant.emit("invoice.paid", { n: 1 }),
    await tenant.emit("payroll.run", { salary: 7 }),
  ];
  await tenant.until({ status: "incident" }, 2);
  const link = await makeLink(receiver, tenant, ["invoice.paid", "invoice.voided"]);
  const S = "/subscriptions/all";

  expect(await names(link)).toEqual(["all"]);
  expect((await link.read(`/events/${offered.id}`)).data).toEqual({ n: 1 });
  expect(await link.status("GET", `/events/${withheld.id}`)).toBe(403);
  const attemptFor = async ({ id }) =>
    (
      await link.request(
        "GET",
        `/deliveries/${(await link.read(`/deliveries?event_id=${id}`)).items[0].id}/attempt`,
      )
    ).text;
  expect(await attemptFor(offered)).toContain('\\"n\\":1');
  expect(await attemptFor(withheld)).not.toContain("salary");

  const guess = { filter: { salary: 7 } };
  expect(
    await link.status("POST", routes.tryFilter[1].split("{environment}")[1], {
      ...guess,
      event_types: ["*"],
    }),
  ).toBe(403);
  expect(refusal(await link.request("PATCH", S, guess))).toEqual([403, "/filter"]);

  // Narrowing first must not open the way, since the old events could then be sent to the new address.
  const url = `${receiver.url}/elsewhere`;
  expect(refusal(await link.request("PATCH", S, { url }))).toEqual([403, "/url"]);
  expect(await link.status("PATCH", S, { event_types: ["invoice.paid"] })).toBe(200);
  expect(refusal(await link.request("PATCH", S, { url }))).toEqual([403, "/url"]);
  expect(refusal(await link.save("all", { url, keep_responses: true }))).toEqual([403, "/url"]);
  expect(refusal(await link.save("another", { event_types: ["*"] }))).toEqual([403, "/event_types"]);
  expect((await link.request("POST", `${S}/disable`)).body.enabled).toBe(false);
});

test("a backend saves a subscription as the customer's, hands one over, and takes it back", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  const backend = tenant.at({ token: (await tenant.member(["backend"])).token });
  const link = await makeLink(receiver, tenant);
  await backend.subscribeByUrl(receiver, { name: "theirs", portal: true });
  await backend.subscribeByUrl(receiver, { name: "ours" });
  expect(await names(link)).toEqual(["theirs"]);

  await backend.ok("PATCH", `${tenant.E}/subscriptions/ours`, { portal: true });
  await backend.ok("PATCH", `${tenant.E}/subscriptions/theirs`, { portal: false });
  expect(await names(link)).toEqual(["ours"]);
  for (const portal of [false, null]) {
    expect(refusal(await link.request("PATCH", "/subscriptions/ours", { portal }))).toEqual([403, "/portal"]);
  }
  await tenant.subscribe(receiver, { name: "reviewed" });
  const takeover = { name: "reviewed", url: receiver.url, event_types: ["*"], portal: true };
  expect(refusal(await tenant.request("POST", `${tenant.E}/subscriptions`, takeover))).toEqual([
    422,
    "/portal",
  ]);
});

const portalRoutes = Object.entries(routes)
  .filter(([name]) => operations[name].portal)
  .map(([, [method, path]]) => [method, path.split("{environment}")[1]]);

test("an operator's subscription gets the same answer as one that does not exist, on every route", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  const internal = await tenant.subscribeByUrl(receiver, { name: "internal" });
  const event = await tenant.emit("invoice.paid");
  const [delivery] = await tenant.until({ status: "delivered" });
  const link = await makeLink(receiver, tenant);
  const hidden = { subscriptions: ["internal", internal.id], deliveries: [delivery.id], events: [event.id] };

  for (const [method, path] of portalRoutes.filter(
    ([, path]) => path.includes("{id}") && !path.startsWith("/event-types"),
  )) {
    // An answer may quote what was asked for, and must differ in nothing else.
    const answer = async (id) => {
      const { body } = await link.request(method, path.replace("{id}", id));
      return JSON.parse(JSON.stringify({ ...body, request_id: "" }).replaceAll(id, "ASKED"));
    };
    const unknown = await answer(randomUUID());
    expect(unknown.status, path).toBe(404);
    for (const id of hidden[path.split("/")[1]]) expect(await answer(id), path).toEqual(unknown);
  }
});

test("a read-only link reads, but changes nothing and sees no secret", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  await (await makeLink(receiver, tenant)).save("mine");
  const event = await tenant.emit("invoice.paid");
  const [delivery] = await tenant.until({ status: "delivered" });
  const link = await makeLink(receiver, tenant, ["invoice.*"], undefined, { read_only: true });
  await tenant.ok("POST", `${tenant.T}/event-types`, { event_types: [{ name: "invoice.paid" }] });
  const own = {
    "event-types": "invoice.paid",
    subscriptions: "mine",
    deliveries: delivery.id,
    events: event.id,
  };

  for (const [method, path] of portalRoutes) {
    const status = await link.status(method, path.replace("{id}", own[path.split("/")[1]]));
    expect(status, `${method} ${path}`).toBe(method === "GET" && !path.endsWith("/secret") ? 200 : 403);
  }
});

test("no refusal speaks to a customer in the operator's words", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  await tenant.subscribeByUrl(receiver, { name: "internal" });
  await tenant.subscribeByUrl(receiver, { name: "wide", event_types: ["*"], portal: true });
  const maker = await tenant.member(["deployer", "viewer"]);
  const link = await makeLink(receiver, tenant);
  const limited = await makeLink(receiver, tenant, ["invoice.*"], maker.token);
  const viewing = await makeLink(receiver, tenant, ["invoice.*"], undefined, { read_only: true });
  await link.save("mine");

  const responses = [
    await link.save("internal"),
    await link.save("mine", { if_revision: 0 }),
    await link.save("mine", { if_revision: 7 }),
    await link.save("gone", { if_revision: 7 }),
    await link.save("private", { url: "https://192.0.2.1/" }),
    await link.save("greedy", { event_types: ["*"] }),
    await link.request("PATCH", "/subscriptions/wide", { url: `${receiver.url}/new` }),
    await link.request("POST", "/subscriptions/mine/replay", { include_unmatched: true }),
    await link.request("POST", "/subscriptions", {}),
    await link.request("GET", "/portal-links"),
    await limited.request("POST", "/deliveries/retry"),
    await viewing.save("another"),
  ];
  await tenant.ok("POST", `${tenant.T}/event-types`, { event_types: [{ name: "invoice.paid" }] });
  responses.push(await link.save("misspelt", { event_types: ["invoice.payed"] }));
  await tenant.ok("POST", `${tenant.T}/grants/${maker.grants[1].id}/revoke`);
  responses.push(await limited.request("GET", "/subscriptions"));
  for (const { status, body } of responses) {
    expect(status, body.message).toBeGreaterThanOrEqual(400);
    expect(body.message).not.toMatch(operatorWords);
  }
});

test("the list of links and the audit trail show a link's actor, even once the link is forgotten", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  const terms = { actor: "user_7", return_url: "https://app.example.com/settings" };
  const link = await makeLink(receiver, tenant, ["*"], undefined, terms);
  await link.save("mine");
  expect((await tenant.ok("GET", `${tenant.E}/portal-links`)).items).toMatchObject([
    { ...terms, status: "active" },
  ]);
  await weave.db.sql("delete from weave.portal_links where id = $1", [link.id]);
  expect((await tenant.ok("GET", `${tenant.T}/audit`)).items.slice(0, 2)).toMatchObject([
    { action: "subscription.save", actor: "portal", principal_name: "user_7" },
    { action: "portal_link.create", details: terms },
  ]);
  const scripted = { event_types: ["*"], return_url: "javascript:alert(1)" };
  expect(refusal(await tenant.request("POST", `${tenant.E}/portal-links`, scripted))).toEqual([
    422,
    "/return_url",
  ]);
});

test("a link is listed as ended once its maker's token is revoked, or its maker loses the authority", async () => {
  const tenant = await weave.newTenant();
  const [first, second] = [await tenant.member(["backend"]), await tenant.member(["backend"])];
  const linkBy = (token?) => makeLink(null, tenant, ["*"], token);
  const [, , revoked, expired] = [
    await linkBy(first.token),
    await linkBy(second.token),
    await linkBy(),
    await linkBy(),
    await linkBy(),
  ];
  const statuses = async () =>
    (await tenant.ok("GET", `${tenant.E}/portal-links`)).items.map(({ status }) => status).reverse();
  expect(await statuses()).toEqual(Array(5).fill("active"));

  const [token] = (await tenant.ok("GET", `${tenant.T}/tokens?principal_id=${first.id}`)).items;
  await tenant.ok("POST", `${tenant.T}/tokens/${token.id}/revoke`);
  await tenant.ok("POST", `${tenant.T}/grants/${second.grants[0].id}/revoke`);
  await tenant.ok("POST", `${tenant.E}/portal-links/${revoked.id}/revoke`);
  await weave.db.sql("update weave.portal_links set expires_at = now() where id = $1", [expired.id]);
  expect(await statuses()).toEqual(["ended", "ended", "revoked", "expired", "active"]);
});
