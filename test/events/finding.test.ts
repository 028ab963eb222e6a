import { beforeAll, describe, expect, test } from "vitest";
import { addEnvironment, expectProblem, sharedInstallation } from "../harness/scenario.ts";

const weave = sharedInstallation({ dispatcher: false });
const nowhere = { url: "http://127.0.0.1" };
const idsOf = (items) => items.map(({ id }) => id);
let [acme, globex, events] = [];

async function listed(base, query, token?) {
  const ids = [];
  for (let cursor = ""; cursor !== null; ) {
    const search = new URLSearchParams({ ...query, limit: 2, ...(cursor && { cursor }) });
    const page = await weave.ok("GET", `${base}/events?${search}`, undefined, token);
    ids.push(...idsOf(page.items));
    cursor = page.next_cursor;
  }
  return ids;
}

const search = (q, token?) =>
  weave.ok("GET", `${weave.T}/search?${new URLSearchParams({ q })}`, undefined, token);
const nothing = { customers: [], subscriptions: [], events: [], deliveries: [], more: [] };

beforeAll(async () => {
  acme = await addEnvironment(weave, "live", "Acme_Corp");
  globex = await addEnvironment(weave, "live", "globex");
  await acme.subscribeByUrl(nowhere, { name: "erp", url: "https://Hooks.example.com/acme/in" });
  await globex.subscribeByUrl(nowhere, { name: "crm", url: "https://hooks.example.com/globex" });
  events = [];
  for (const [customer, type, tags, idempotency_key] of [
    [acme, "order.placed", ["order:1042", "user:7"], "first"],
    [acme, "order.paid", ["order:1042"]],
    [globex, "order.paid", ["order:1042"], "first"],
    [globex, "invoice.sent", ["invoice:1042", "ref:AB-1"]],
    [acme, "order.paid"],
  ]) {
    events.push((await customer.emit(type, {}, { tags, idempotency_key })).id);
  }
  // A built-in event is no part of any list.
  await acme.ok("POST", `${acme.E}/runs/${events[0]}/transitions`, { status: "running" });
  const stranger = await weave.newTenant();
  await stranger.emit("order.paid", {}, { tags: ["order:1042", "secret:1042"], idempotency_key: "first" });
  await (await addEnvironment(stranger, "live", "acme_too")).subscribeByUrl({
    url: "https://hooks.example.com",
  });
});

const newestFirst = (indexes) => indexes.map((index) => events[index]).reverse();

describe("the list of events", () => {
  test.each([
    [{}, [0, 1, 4], [0, 1, 2, 3, 4]],
    [{ tag: "order:1042" }, [0, 1], [0, 1, 2]],
    [{ tag: "1042" }, [], []],
    [{ type: "order.paid" }, [1, 4], [1, 2, 4]],
    [{ idempotency_key: "first" }, [0], [0, 2]],
    [{ tag: "order:1042", type: "order.paid" }, [1], [1, 2]],
    [{ idempotency_key: "first", type: "order.paid" }, [], [2]],
    [{ idempotency_key: "first", tag: "user:7" }, [0], [0]],
    [{ since: "2000-01-01", until: "9999-01-01" }, [0, 1, 4], [0, 1, 2, 3, 4]],
  ])("filters by %j, in an environment and across the tenant", async (query, inAcme, inTenant) => {
    expect(await listed(acme.E, query)).toEqual(newestFirst(inAcme));
    expect(await listed(weave.T, query)).toEqual(newestFirst(inTenant));
  });

  test("has an event since its own time, and not until it", async () => {
    const { emitted_at } = await globex.ok("GET", `${globex.E}/events/${events[2]}`);
    expect(await listed(weave.T, { since: emitted_at })).toEqual(newestFirst([2, 3, 4]));
    expect(await listed(weave.T, { until: emitted_at, tag: "order:1042" })).toEqual(newestFirst([0, 1]));
    expectProblem(
      await weave.request("GET", `${weave.T}/events?since=2026-02-02&until=2026-01-01`),
      422,
      "WV-VALIDATION",
    );
  });

  test("names each event's customer and deliveries", async () => {
    const { items } = await weave.ok("GET", `${weave.T}/events?tag=user:7`);
    expect(items).toMatchObject([
      {
        project_name: "Acme_Corp",
        environment_name: "live",
        tags: ["order:1042", "user:7"],
        deliveries: [{ subscription_name: "erp", status: "pending", closed_at: null }],
        unmatched: null,
      },
    ]);
  });
});

describe.each([
  ["HTTP", async (tenant, type) => (await tenant.emit(type)).id],
  [
    "SQL",
    async (tenant, type) =>
      (await weave.db.sql("select weave.emit($1, $2, '{}') as id", [tenant.scope, type]))[0].id,
  ],
])("an event sent by %s", (_, send) => {
  test("keeps the reason that nobody got it, whatever changes later", async () => {
    const tenant = await weave.newTenant();
    const S = `${tenant.E}/subscriptions/shop`;
    const ids = [await send(tenant, "order.paid")];
    await tenant.subscribeByUrl(nowhere, { name: "shop", event_types: ["order.*"] });
    ids.push(await send(tenant, "invoice.sent"));
    await tenant.ok("POST", `${S}/disable`);
    ids.push(await send(tenant, "order.paid"), await send(tenant, "invoice.sent"));
    await tenant.ok("DELETE", S);
    ids.push(await send(tenant, "order.paid"));
    await tenant.subscribeByUrl(nowhere);
    ids.push(await send(tenant, "order.paid"));

    const { items } = await tenant.ok("GET", `${tenant.E}/events`);
    expect(ids.map((id) => items.find((event) => event.id === id).unmatched)).toEqual([
      "no_subscriptions",
      "type_not_subscribed",
      "subscription_disabled",
      "type_not_subscribed",
      "no_subscriptions",
      null,
    ]);
  });
});

describe("the search", () => {
  test.each([
    ["1042", [0, 1, 2, 3]],
    [" #1042 ", [0, 1, 2, 3]],
    ["order:1042", [0, 1, 2]],
    ["Order:1042", [0, 1, 2]],
    ["ab-1", [3]],
    ["first", [0, 2]],
  ])("finds events by %j", async (q, indexes) => {
    expect(idsOf((await search(q)).events)).toEqual(newestFirst(indexes));
  });

  test("finds an event and a delivery by their ids", async () => {
    const [{ id }] = await acme.deliveries({ event_id: events[0] });
    expect(await search(events[0].toUpperCase())).toMatchObject({ events: [{ deliveries: [{ id }] }] });
    expect(await search(id)).toMatchObject({ events: [], deliveries: [{ id, project_name: "Acme_Corp" }] });
  });

  test("finds a customer by the start of its name or by an id", async () => {
    for (const q of ["acme", "ACME_corp", acme.project_id, acme.environment_id]) {
      expect((await search(q)).customers, q).toMatchObject([
        { project_name: "Acme_Corp", environment_name: "live" },
      ]);
    }
  });

  test.each([
    ["hooks.example.com", ["erp", "crm"]],
    ["https://hooks.example.com/acme/in/", ["erp"]],
    ["HTTP://HOOKS.example.com/glo", ["crm"]],
  ])("finds subscriptions by %s", async (q, names) => {
    expect((await search(q)).subscriptions.map(({ name }) => name)).toEqual(names);
  });

  test("finds a reviewed subscription by its URL, and none by a URL that it has left", async () => {
    const { name } = await weave.subscribe(
      { url: "https://reviewed.example.com" },
      { event_types: ["never.sent"] },
    );
    expect(await search("reviewed.example.com/hook")).toMatchObject({ subscriptions: [{ name }] });
    expect(await search("reviewed.example.com/other")).toEqual(nothing);
    for (const url of ["https://old.example.com", "https://new.example.com"]) {
      await weave.subscribeByUrl({ url }, { name: "moved", event_types: ["never.sent"] });
    }
    expect(await search("old.example.com")).toEqual(nothing);
    await weave.ok("DELETE", `${weave.E}/subscriptions/moved`);
    expect(await search("new.example.com")).toEqual(nothing);
  });

  test.each(["%", "_", "a%", "\\", "'", ":", "/", "https://", "😀".repeat(500)])(
    "takes %s as text",
    async (q) => {
      expect(await search(q)).toEqual(nothing);
    },
  );

  test.each(["", " ", "%00", "x".repeat(2_049)])("refuses %j", async (q) => {
    expectProblem(await weave.request("GET", `${weave.T}/search?q=${q}`), 422, "WV-VALIDATION");
  });

  test("says when there is more, and shows nothing of a deleted customer", async () => {
    const tenant = await weave.newTenant();
    const batch = Array(21).fill({ type: "a.b", data: {}, tags: ["many"] });
    await tenant.ok("POST", `${tenant.E}/events/batch`, { events: batch });
    const found = await tenant.ok("GET", `${tenant.T}/search?q=many`);
    expect([found.events.length, found.more]).toEqual([20, ["events"]]);
    await tenant.ok("DELETE", tenant.P);
    for (const q of ["many", "default"])
      expect(await tenant.ok("GET", `${tenant.T}/search?q=${q}`)).toEqual(nothing);
    expect((await tenant.ok("GET", `${tenant.T}/events`)).items).toEqual([]);
  });
});

describe("a caller reaches only what its grants do:", () => {
  test.each([
    ["a project", { project: "globex" }],
    ["an environment", { project: "globex", environment: "live" }],
  ])("a viewer of %s", async (_, scope) => {
    const { token } = await weave.member([{ role: "viewer", scope }]);
    const [delivery] = await acme.deliveries();
    expect(await listed(weave.T, {}, token)).toEqual(newestFirst([2, 3]));
    expect(idsOf((await search("1042", token)).events)).toEqual(newestFirst([2, 3]));
    expect(await search("hooks.example.com", token)).toMatchObject({ subscriptions: [{ name: "crm" }] });
    expect(await search("glo", token)).toMatchObject({ customers: [{ project_name: "globex" }] });
    for (const q of ["acme", "user:7", acme.project_id, acme.environment_id, events[0], delivery.id]) {
      expect(await search(q, token), q).toEqual(nothing);
    }
  });

  test("a viewer of two projects", async () => {
    const { token } = await weave.member(
      ["globex", "Acme_Corp"].map((project) => ({ role: "viewer", scope: { project } })),
    );
    expect(await listed(weave.T, { tag: "order:1042" }, token)).toEqual(newestFirst([0, 1, 2]));
    expect(await listed(weave.T, { idempotency_key: "first" }, token)).toEqual(newestFirst([0, 2]));
  });

  test("an operator of one subscription, who may read no event", async () => {
    const { token } = await weave.member([{ role: "operator", resources: ["erp"] }]);
    expect(await search("1042", token)).toEqual(nothing);
    expect(await search(events[2], token)).toEqual(nothing);
    expect(await search(events[0], token)).toMatchObject({
      events: [],
      deliveries: [{ subscription_name: "erp" }],
    });
    expect(await search("hooks.example.com", token)).toMatchObject({ subscriptions: [{ name: "erp" }] });
  });

  test("a viewer of one event", async () => {
    const { token } = await weave.member([{ role: "viewer", resources: [events[0]] }]);
    expect(await search(events[0], token)).toMatchObject({ events: [{ id: events[0], deliveries: null }] });
    expect(await search("1042", token)).toEqual(nothing);
    expectProblem(await weave.request("GET", `${weave.T}/events`, undefined, token), 403, "WV-FORBIDDEN");
  });

  test("a portal link", async () => {
    const tenant = await weave.newTenant();
    const { token } = await tenant.ok("POST", `${tenant.E}/portal-links`, { event_types: ["*"] });
    const own = { name: "own", url: "https://own.example.com", event_types: ["*"] };
    await tenant.ok("POST", `${tenant.E}/subscriptions`, own, token);
    await tenant.subscribeByUrl(nowhere, { name: "internal" });
    const { id } = await tenant.emit("a.b", {}, { tags: ["risk:high"] });
    const { text } = await tenant.request("GET", `${tenant.E}/events/${id}`, undefined, token);
    expect(text).toContain(id);
    expect(text).not.toMatch(/internal|risk/);
    for (const path of [
      `${tenant.T}/search?q=high`,
      `${tenant.T}/events`,
      `${tenant.E}/events?tag=risk:high`,
    ]) {
      expectProblem(await tenant.request("GET", path, undefined, token), 403, "WV-FORBIDDEN");
    }
  });
});
