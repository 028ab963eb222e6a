import { createClient, rawJson } from "@weave-outbox/sdk";
import { expect, test } from "vitest";
import { auditOf, expectProblem, sharedInstallation, testReceiver } from "../harness/scenario.ts";
import { catalogued, types } from "./fixtures.ts";

const weave = sharedInstallation();
const allNames = ["Push Hook", "invoice.paid", "invoice.voided", "orders/create"];
const url = "http://127.0.0.1:9/never-called";

const subscribe = (tenant, event_types, token?) =>
  tenant.request("POST", `${tenant.E}/subscriptions`, { name: "shop", url, event_types }, token);
const link = (tenant, event_types?) => tenant.ok("POST", `${tenant.E}/portal-links`, { event_types });
const sdkOf = ({ tenant_id, token }) => createClient({ baseUrl: weave.url, tenant: tenant_id, token });

test("a save replaces the types that it lists, and removes others only when told to", async () => {
  const tenant = await catalogued(weave);
  const next = [types[0], { name: "Push Hook", deprecated: true }, { name: "user:created" }];
  const outcomes = async (more) => (await tenant.save(next, more)).results.map(({ result }) => result);
  const removing = ["unchanged", "updated", "created", "removed", "removed"];
  expect(await outcomes({ remove_others: true, dry_run: true })).toEqual(removing);
  expect(await tenant.names()).toEqual(allNames);

  const both = await Promise.all([outcomes({}), outcomes({})]);
  expect(both.map(String).sort()).toEqual(["unchanged,unchanged,unchanged", "unchanged,updated,created"]);
  expect(await tenant.names()).toEqual([...allNames, "user:created"]);
  await outcomes({ remove_others: true });
  expect(await tenant.names()).toEqual(["Push Hook", "invoice.paid", "user:created"]);
  expect(await auditOf(tenant, "event_type.save")).toHaveLength(3);
  expect(await (await catalogued(weave, [])).names()).toEqual([]);
});

test("the SDK pages, reads and deletes names as products spell them, and keeps an example exact", async () => {
  const client = sdkOf(await catalogued(weave));
  const listed = [];
  for await (const { name } of client.listEventTypes({ limit: 1 })) listed.push(name);
  expect(listed).toEqual(allNames);
  expect((await client.readEventType("orders/create")).example.text).toBe('{"sku":"A1"}');

  const name = "v2.account[id].updated";
  const example = rawJson('{ "id": 12345678901234567890, "2": 1.50, "note": "a \\u0000" }');
  await client.saveEventTypes({ event_types: [{ name, example, schema: null }] });
  const deleted = await client.deleteEventType(name);
  expect([deleted.example.text, deleted.schema]).toEqual([
    '{"id":12345678901234567890,"2":1.50,"note":"a \\u0000"}',
    null,
  ]);
  await expect(client.readEventType(name)).rejects.toMatchObject({ status: 404 });
});

test("a schema with a misspelt type is refused, and a field or a value that is named type is not", async () => {
  const tenant = await catalogued(weave, []);
  const save = (schema) =>
    tenant.request("POST", `${tenant.T}/event-types`, { event_types: [{ name: "paid", schema }] });
  for (const schema of [
    { type: "OBJECT" },
    { properties: { id: { type: ["string", null] } } },
    { $defs: { lines: { items: { anyOf: [true, { type: "int" }] } } } },
  ])
    expectProblem(await save(schema), 422, "WV-VALIDATION", "/event_types/0/schema");
  const properties = { type: { type: ["string", "null"] } };
  expect((await save({ properties, examples: [{ type: "card" }] })).status).toBe(200);
});

test("a bad entry is pointed out, and nothing is saved", async () => {
  const tenant = await catalogued(weave, []);
  for (const [entry, field] of [
    [{ name: "good" }, "name"],
    [{ name: "invoice.*" }, "name"],
    [{ name: "weave.test" }, "name"],
    [{ name: "a", description: "\0" }, "description"],
    [{ name: "a", schema: "object" }, "schema"],
    [{ name: "a", example: "x".repeat(65_536) }, "example"],
  ]) {
    const response = await tenant.request("POST", tenant.C, { event_types: [{ name: "good" }, entry] });
    expectProblem(response, 422, "WV-VALIDATION", `/event_types/1/${field}`);
  }
  expect(await tenant.names()).toEqual([]);
});

test("a catalogue holds 2,000 types with schemas, and a link can offer them all", async () => {
  const schema = { type: "object", properties: { id: { type: "string" } }, required: ["id"] };
  const tenant = await catalogued(
    weave,
    Array.from({ length: 2_000 }, (_, n) => ({ name: `thing.${n}`, schema })),
  );
  const response = await tenant.request("POST", tenant.C, { event_types: [{ name: "one.more" }] });
  expectProblem(response, 422, "WV-VALIDATION", "/event_types");
  expect((await subscribe(tenant, ["thing.1999"], (await link(tenant)).token)).status).toBe(201);
});

test("a type that matches nothing is refused with the nearest name, by save, edit, import and link", async () => {
  const tenant = await catalogued(weave);
  for (const [typed, meant] of [
    ["invoice.payed", "invoice.paid"],
    ["PUSH HOOK", "Push Hook"],
    ["order/*", "orders/*"],
  ]) {
    const response = await subscribe(tenant, ["invoice.paid", typed]);
    expectProblem(response, 422, "WV-VALIDATION", "/event_types");
    expect(response.body.message).toContain(`"${typed}". Did you mean "${meant}"?`);
  }
  const allowed = ["*", "orders/*", "invoice.voided", "run.transition", "weave.destination.failing"];
  expect((await subscribe(tenant, allowed)).status).toBe(201);

  const misspelt = { event_types: ["invoice.payed"] };
  const line = { project: "default", environment: "default", url };
  const edit = await tenant.request("PATCH", `${tenant.E}/subscriptions/shop`, misspelt);
  const offer = await tenant.request("POST", `${tenant.E}/portal-links`, misspelt);
  const { results } = await tenant.ok("POST", `${tenant.T}/subscriptions/import`, {
    subscriptions: [
      { ...line, name: "a", ...misspelt },
      { ...line, name: "b", event_types: ["Push Hook"] },
    ],
  });
  expect(results.map(({ result }) => result)).toEqual(["failed", "created"]);
  for (const message of [edit.body.message, offer.body.message, results[0].error]) {
    expect(message).toContain('Did you mean "invoice.paid"?');
  }
});

test("a subscription keeps a type that the catalogue lacks, and its events still arrive", async () => {
  const [tenant, receiver] = [await catalogued(weave, []), await testReceiver()];
  await tenant.subscribeByUrl(receiver, { name: "shop", event_types: ["old.thing"] });
  await tenant.save(types);
  const edit = (event_types) => tenant.request("PATCH", `${tenant.E}/subscriptions/shop`, { event_types });
  expect((await edit(["old.thing", "invoice.paid"])).status).toBe(200);
  expect((await edit(["old.thing", "old.other"])).status).toBe(422);
  await tenant.emit("old.thing");
  await tenant.until({ status: "delivered" });
  expect(receiver.requests).toHaveLength(1);
});

test("a link offers the catalogue by default, and learns nothing beyond its offer", async () => {
  const tenant = await catalogued(weave);
  expect((await link(tenant)).event_types).toEqual(allNames);
  const { token } = await link(tenant, ["invoice.*"]);
  const get = (path) => tenant.request("GET", path, undefined, token);
  expect((await get(`${tenant.E}/event-types`)).body.items.map(({ name }) => name)).toEqual([
    "invoice.paid",
    "invoice.voided",
  ]);
  expect((await get(`${tenant.E}/event-types/invoice.paid`)).body.example).toEqual({ id: 1042 });
  expect((await get(`${tenant.E}/event-types/orders%2Fcreate`)).status).toBe(404);
  expect((await get(tenant.C)).status).toBe(403);
  for (const typed of ["orders/create", "orders/creat"]) {
    expect((await subscribe(tenant, [typed], token)).body.message).toMatch(
      /no event type .* Did you mean "invoice\./,
    );
  }

  const bare = await weave.newTenant();
  expectProblem(
    await bare.request("POST", `${bare.E}/portal-links`, {}),
    422,
    "WV-VALIDATION",
    "/event_types",
  );
});

test("a test event sends the example to one subscription, past its filter, and no replay spreads it", async () => {
  const [tenant, receiver] = [await catalogued(weave), await testReceiver()];
  await tenant.subscribeByUrl(receiver, { name: "shop", event_types: ["invoice.*"], filter: { id: 1 } });
  await tenant.subscribeByUrl(receiver, { name: "other", event_types: ["*"] });
  const send = (event_type) => tenant.request("POST", `${tenant.E}/subscriptions/shop/test`, { event_type });
  expect((await send("invoice.paid")).body.deliveries).toBe(1);
  await tenant.until({ status: "delivered" });
  expect(receiver.requests.map(({ body }) => JSON.parse(body))).toMatchObject([
    { type: "invoice.paid", data: { id: 1042 } },
  ]);

  const replay = { since: "2020-01-01", include_unmatched: true };
  expect((await tenant.ok("POST", `${tenant.E}/subscriptions/other/replay`, replay)).processed).toBe(0);
  for (const [type, reason] of [
    ["invoice.voided", "no example"],
    ["orders/create", "does not take"],
    ["invoice.payed", "Did you mean"],
  ]) {
    expect((await send(type)).body.message).toContain(reason);
  }
});
