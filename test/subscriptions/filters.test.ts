import { compileFilter } from "@weave-outbox/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { expectProblem, sharedInstallation, testReceiver } from "../harness/scenario.ts";

const weave = sharedInstallation();
const nowhere = { url: "http://127.0.0.1" };

async function passes(filter, data, tags = null) {
  const statement = "select (weave.filterable($1, to_jsonb($2::text[])) @@ $3) is true as passes";
  return (await weave.db.sql(statement, [data, tags, compileFilter(filter)]))[0].passes;
}

test("a filtered event makes no request and no delivery, by every route, and says why", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  const filter = { region: "eu", total: { $gte: 100 } };
  expect((await tenant.subscribeByUrl(receiver, { name: "large", filter })).filter).toEqual(filter);
  const datas = [
    { region: "eu", total: 100 },
    { region: "eu", total: 99.5 },
    { region: "us", total: 500 },
    { region: "eu", total: "500" },
  ];
  const { events } = await tenant.ok("POST", `${tenant.E}/events/batch`, {
    events: datas.map((data) => ({ type: "order.paid", data })),
  });
  expect(events.map(({ deliveries }) => deliveries)).toEqual([1, 0, 0, 0]);
  for (const data of datas)
    await weave.db.sql("select weave.emit($1, 'order.paid', $2::json)", [tenant.scope, data]);
  await tenant.ok("POST", `${tenant.E}/subscriptions/large/test`);

  await tenant.until({ status: "delivered" }, 3);
  expect(await tenant.deliveries()).toHaveLength(3);
  expect(receiver.requests).toHaveLength(3);
  const { items } = await tenant.ok("GET", `${tenant.E}/events?type=order.paid`);
  expect(items.filter(({ unmatched }) => unmatched === "filtered")).toHaveLength(6);

  const path = `${tenant.E}/subscriptions/large`;
  expect(await tenant.ok("PATCH", path, { timeout_seconds: 9 })).toMatchObject({
    filter,
    changes: ["timeout_seconds"],
  });
  await tenant.ok("PATCH", path, { filter: { region: "us" } });
  expect((await tenant.ok("POST", `${path}/replay`, { include_unmatched: true })).processed).toBe(2);
  expect((await tenant.ok("PATCH", path, { filter: null })).filter).toBeNull();
  expect((await tenant.emit()).deliveries).toBe(1);
});

test("a filter takes events by their tags", async () => {
  const tenant = await weave.newTenant();
  await tenant.subscribeByUrl(nowhere, { filter: { $tags: { $in: ["vip", "trial"] } } });
  expect((await tenant.emit("a", {}, { tags: ["order:1", "vip"] })).deliveries).toBe(1);
  expect((await tenant.emit("a", { tags: ["vip"] }, { tags: ["order:1"] })).deliveries).toBe(0);
  expect((await tenant.emit("a", {}, { tags: null })).deliveries).toBe(0);
  await weave.db.sql("select weave.emit($1, 'a', '{}', tags => '{trial}')", [tenant.scope]);
  expect(await tenant.deliveries()).toHaveLength(2);
  for (const [tags, untagged] of [
    [null, true],
    [["a"], false],
  ]) {
    expect(await passes({ $tags: { $exists: false } }, "{}", tags)).toBe(untagged);
  }
});

const scalar = fc.constantFrom("a", "ab", "b", "1", 'q"\\$@', "é", "", 1, 2, -1.5, 1e-7, true, false, null);
const ordered = scalar.filter((value) => ["string", "number"].includes(typeof value));
const key = fc.constantFrom("a", "b", 'we"ird\\', "last", "0");
const others = [fc.array(scalar, { maxLength: 2 }), fc.dictionary(key, scalar, { minKeys: 3, maxKeys: 5 })];
const member = fc.oneof(scalar, scalar, ...others);
const data = fc.oneof(member, {
  arbitrary: fc.record({ a: member, b: member, 'we"ird\\': member, last: member }),
  weight: 9,
});
const condition = fc.oneof(
  scalar,
  fc.record({ $in: fc.array(scalar, { minLength: 1, maxLength: 3 }) }),
  fc.record({ $ne: scalar }),
  fc.record({ $exists: fc.boolean() }),
  fc.record({ $prefix: fc.constantFrom("a", "", "1") }),
  fc.dictionary(fc.constantFrom("$gt", "$gte", "$lt", "$lte"), ordered, { minKeys: 1, maxKeys: 2 }),
);
const path = fc.oneof(
  key,
  key,
  fc.tuple(key, key).map((steps) => steps.join(".")),
);
const plain = fc.dictionary(path, condition, { minKeys: 1, maxKeys: 1 });
const filters = fc.oneof(
  plain,
  fc.record(
    { $or: fc.array(plain, { minLength: 1, maxLength: 3 }), a: condition },
    { requiredKeys: ["$or"] },
  ),
);

/** The documented meaning, written without jsonpath. */
function model(filter, event) {
  return Object.entries(filter).every(([field, given]) => {
    if (field === "$or") return given.some((one) => model(one, event));
    const value = field
      .split(".")
      .reduce(
        (at, step) => (at && typeof at === "object" && !Array.isArray(at) ? at[step] : undefined),
        event,
      );
    if (given === null || typeof given !== "object") return value === given;
    return Object.entries(given).every(([operator, other]) => {
      if (operator === "$exists") return (value !== undefined) === other;
      if (operator === "$in") return other.includes(value);
      if (other === null) return value !== undefined && value !== null;
      if (typeof value !== typeof other) return false;
      const results = {
        $ne: value !== other,
        $gt: value > other,
        $gte: value >= other,
        $lt: value < other,
        $lte: value <= other,
      };
      return results[operator] ?? value.startsWith(other);
    });
  });
}

test("a filter means what the docs say, on data of any shape", async () => {
  const cases = fc.sample(fc.tuple(filters, data), { seed: 1, numRuns: 5_000 });
  const rows = await weave.db.sql(
    `select (weave.filterable(data, null) @@ filter::jsonpath) is true as passes
     from unnest($1::text[], $2::text[]) with ordinality as cases (filter, data, n) order by n`,
    [cases.map(([filter]) => compileFilter(filter)), cases.map(([, event]) => JSON.stringify(event))],
  );
  expect(cases.filter(([filter, event], n) => rows[n].passes !== model(filter, event))).toEqual([]);
  expect(rows.filter(({ passes }) => passes).length).toBeGreaterThan(400);
});

test.each([
  ["NUL", String.raw`"a\u0000b"`, { $prefix: "a" }],
  ["an escaped backslash before u0000", String.raw`"\\u0000", "y": "\u0000"`, String.raw`\u0000`],
  [
    "lone surrogates beside a pair",
    String.raw`"\ud83d\ude00\ud83d", "\udc00": "\"\ude00\ud83d"`,
    { $prefix: "😀" },
  ],
  ["a vast exponent", '1e999999999, "y": "1e999999999"', { $gt: 9e15 }],
  ["a tiny number", "-1E-999999", { $lt: 0, $gt: -1e-300 }],
  ["200,000 digits", `${"9".repeat(200_000)}, "y": 0.${"1".repeat(200_000)}`, { $gt: 9e15 }],
  [
    "NUL and a vast number, with one in text",
    String.raw`"\"1e999999", "y": [1e999999, "\u0000"]`,
    '"1e999999',
  ],
  ["an integer past doubles", "9007199254740991.5", { $gt: 9007199254740991 }],
  ["a repeated key", '1, "x": 2', 2],
  ["256 levels", `${"[".repeat(255)}${"]".repeat(255)}`, { $exists: true }],
])("data with %s is filtered, and fails no transaction", async (_name, json, condition) => {
  const tenant = await weave.newTenant();
  await tenant.subscribeByUrl(nowhere, { name: "takes", filter: { region: "eu", x: condition } });
  await tenant.subscribeByUrl(nowhere, { name: "leaves", filter: { region: "us" } });
  const data = `{"x": ${json}, "region": "eu"}`;
  await weave.db.sql("select weave.emit($1, 'a', $2::json)", [tenant.scope, data]);
  await tenant.ok("POST", `${tenant.E}/events`, `{"type": "a", "data": ${data}}`);
  expect((await tenant.deliveries()).map(({ subscription_name }) => subscription_name)).toEqual([
    "takes",
    "takes",
  ]);
});

test.each([
  [[], "/filter", "must be an object"],
  [{ a: { $regex: "x" } }, "/filter/a/$regex", "is not one of"],
  [{ customer: { region: "eu" } }, "/filter/customer/region", "dotted path"],
  [{ a: ["eu"] }, "/filter/a", "$in"],
  [{ $and: [] }, "/filter/$and", "is not a field"],
  [{ "a..b": 1 }, "/filter/a..b", "must be a path"],
  [{ a: 2 ** 60 }, "/filter/a", "too large"],
  [{ a: "\0" }, "/filter/a", "U+0000"],
  [{ a: { $gt: true } }, "/filter/a/$gt", "number or text"],
  [{ $tags: 1 }, "/filter/$tags", "must be text"],
  [{ $or: [{}] }, "/filter/$or/0", "with a condition"],
  [{ a: { $in: Array(101).fill(1) } }, "/filter/a/$in/100", "past 100"],
  [{ $or: [{ $or: [{ $or: [{ $or: [{ a: 1 }] }] }] }] }, "/filter/$or/0/$or/0/$or/0/$or", "nested"],
])("a bad filter is refused at its place (%#)", async (filter, path, words) => {
  const response = await weave.request("POST", `${weave.E}/subscriptions`, {
    name: "bad",
    ...nowhere,
    event_types: ["*"],
    filter,
  });
  expectProblem(response, 422, "WV-VALIDATION", path);
  expect(response.body.message).toContain(words);
});

test("a filter is tried on recent events, and by a customer only on those that were theirs", async () => {
  const tenant = await weave.newTenant();
  const { token } = await tenant.ok("POST", `${tenant.E}/portal-links`, { event_types: ["order.*"] });
  await tenant.emit("order.paid", { total: 500 });
  await tenant.at({ token }).subscribeByUrl(nowhere, { event_types: ["order.*"] });
  for (const total of [5, 200]) await tenant.emit("order.paid", { total });
  await tenant.emit("invoice.paid", { total: 200 });
  const tried = async (as?) => {
    const request = { event_types: ["order.*"], filter: { total: { $gte: 100 } } };
    return (await tenant.ok("POST", `${tenant.E}/filters/try`, request, as)).events.map(
      ({ matches }) => matches,
    );
  };
  expect(await tried()).toEqual([true, false, true]);
  expect(await tried(token)).toEqual([true, false]);
});
