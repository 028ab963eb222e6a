import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { inspect, promisify } from "node:util";
import { emit, rawJson, type Transaction } from "@weave-outbox/emit";
import { emitted } from "@weave-outbox/emit/emitted";
import { bootstrap } from "@weave-outbox/store";
import { drizzle } from "drizzle-orm/node-postgres";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { connect, createDatabase } from "../harness/index.ts";
import { generatePrismaClient, openLibraries } from "./libraries.ts";
import { createLogin } from "./login.ts";

const database = await createDatabase();
await bootstrap(database.url, { tenant: "default", project: "default", environment: "default" });
const login = await createLogin(database.adminUrl, ["weave_emitter"]);
await database.sql(`create table orders (id text primary key); grant all on orders to ${login.name}`);
const libraries = openLibraries(login.url, await generatePrismaClient());

afterAll(async () => {
  await Promise.all(Object.values(libraries).map(({ close }) => close()));
  await login.drop();
  await database.drop();
});

const event = { scope: "default/default/default", type: "order.placed", data: {} };
const stored = (key: string) =>
  database.sql("select id, data from weave.events where ordering_key = $1", [key]);
const orders = (id: string) => database.sql("select id from orders where id = $1", [id]);

const declined = new Error("card declined");
const failure = (promise: Promise<unknown>) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  );

async function newClient() {
  const client = await connect(login.url);
  onTestFinished(() => client.end());
  return client;
}

describe.each(Object.entries(libraries))("%s", (name, { whole, transaction, nested, run }) => {
  const insert = async (tx, id: string) => await run(tx, `insert into orders values ('${id}')`);
  const order = (id: string, work) => transaction((tx) => insert(tx, id).then(() => work(tx)));
  const exact = '{"z":1, "10":1.0,"n":1152921506151679042,"s":"\\u0000\\ud800é😀\'$1?"}';

  test.each([
    [{ total: 12, lines: ["a"] }, '{"total":12,"lines":["a"]}'],
    [rawJson(exact), exact],
    ['{"k":"v"}', '"{\\"k\\":\\"v\\"}"'],
    [[1, 2], "[1,2]"],
    [null, "null"],
  ])("commits %j with the order", async (data, text) => {
    const key = randomUUID();
    const id = await order(key, (tx) => emit(tx, { ...event, data, orderingKey: key }));
    expect(await stored(key)).toEqual([{ id, data: text }]);
    expect(await orders(key)).toHaveLength(1);
  });

  test("rolls back with the order", async () => {
    const key = randomUUID();
    const placed = order(key, async (tx) => {
      await emit(tx, { ...event, orderingKey: key });
      throw declined;
    });
    await expect(placed).rejects.toThrow(declined);
    expect([await stored(key), await orders(key)]).toEqual([[], []]);
  });

  test("takes many emits at once in one transaction", async () => {
    const key = randomUUID();
    const three = (tx) =>
      Promise.all([1, 2, 3].map((data) => emit(tx, { ...event, data, orderingKey: key })));
    const ids = await transaction(async (tx) => [...(await three(tx)), ...(await three(tx))]);
    expect((await stored(key)).map(({ id }) => id).sort()).toEqual(ids.sort());
  });

  test("rejects when a sibling in Promise.all has caused the rollback", async () => {
    const key = randomUUID();
    let second: Promise<unknown>;
    const both = transaction((tx) => {
      const first = insert(tx, `${key}-1`).then(() => Promise.reject(declined));
      second = failure(
        insert(tx, `${key}-2`)
          .then(() => run(tx, "select"))
          .then(() => emit(tx, { ...event, orderingKey: key })),
      );
      return Promise.all([first, second]);
    });
    await expect(both).rejects.toThrow(declined);
    expect(await second).toBeInstanceOf(Error);
    expect(await stored(key)).toEqual([]);
  });

  test("stores nothing, however soon before or after the rollback it is called", async () => {
    const key = randomUUID();
    const pause = async (ticks: number) => {
      for (let n = 0; n < ticks; n++) await (n < 12 ? null : new Promise(setImmediate));
    };
    for (let lead = -16; lead <= 16; lead++) {
      let emitted: Promise<unknown>;
      const placed = order(key, async (tx) => {
        emitted = Promise.allSettled([pause(-lead).then(() => emit(tx, { ...event, orderingKey: key }))]);
        await pause(lead);
        throw declined;
      });
      await expect(placed).rejects.toThrow(declined);
      await emitted;
    }
    expect(await stored(key)).toEqual([]);
  });

  test.each(["commit", "rollback"])("rejects a tx that is kept past its %s", async (end) => {
    const key = randomUUID();
    let kept: Transaction;
    await transaction(async (tx) => {
      kept = tx;
      if (end === "rollback") throw declined;
    }).catch(() => {});
    await expect(emit(kept, { ...event, orderingKey: key })).rejects.toThrow(/transaction|released/i);
    expect(await stored(key)).toEqual([]);
  });

  // A pg client is the same object in every transaction, so there is no old tx to tell from the new.
  test.skipIf(name === "pg")(
    "keeps a tx that has emitted out of its connection's next transaction",
    async () => {
      const key = randomUUID();
      let kept: Transaction;
      await transaction((tx) => {
        kept = tx;
        return emit(tx, event);
      });
      await order(key, () => failure(emit(kept, { ...event, orderingKey: key })));
      expect([await stored(key), await orders(key)]).toEqual([[], [{ id: key }]]);
    },
  );

  test.runIf(nested)("commits or rolls back with a nested transaction", async () => {
    const key = randomUUID();
    const send = (tx) => emit(tx, { ...event, orderingKey: key });
    const kept = await transaction(async (tx) => {
      await failure(nested(tx, (inner) => send(inner).then(() => Promise.reject(declined))));
      return [await nested(tx, send), await send(tx)];
    });
    expect((await stored(key)).map(({ id }) => id).sort()).toEqual(kept.sort());
  });

  test("emitted lists the open transaction's events, and refuses anything else", async () => {
    const full = {
      ...event,
      data: { snake_case: "\0" },
      idempotencyKey: randomUUID(),
      orderingKey: "k",
      tags: ["t"],
    };
    const ended = await transaction(async (tx) => {
      expect(await emitted(tx)).toEqual([]);
      const id = await emit(tx, full);
      if (nested)
        await failure(nested(tx, (inner) => emit(inner, event).then(() => Promise.reject(declined))));
      expect(await emitted(tx)).toEqual([{ id, ...full }]);
      return { tx };
    });
    await expect(emitted(whole as Transaction)).rejects.toMatchObject({ code: "WV-NO-TRANSACTION" });
    // Some libraries refuse this themselves.
    await expect(emitted(ended.tx)).rejects.toThrow();
  });

  test("refuses the pool or top-level object, and writes nothing", async () => {
    const key = randomUUID();
    await expect(emit(whole as Transaction, { ...event, orderingKey: key })).rejects.toMatchObject({
      code: "WV-NO-TRANSACTION",
      message: expect.stringMatching(/would not commit with your work\. Pass the/),
    });
    expect(await stored(key)).toEqual([]);
  });

  test("passes on the idempotency key and createScope, and reports refusals without the data", async () => {
    const request = { ...event, scope: `default/${randomUUID()}/live`, idempotencyKey: "k" };
    const send = (overrides: object) => order(randomUUID(), (tx) => emit(tx, { ...request, ...overrides }));

    await expect(send({})).rejects.toMatchObject({
      code: "WV-NOT-FOUND",
      message: expect.stringMatching(/^there is no scope.*create_scope/s),
    });
    expect(await send({ createScope: true })).toBe(await send({}));
    await expect(send({ type: "not, a type" })).rejects.toMatchObject({ code: "WV-VALIDATION" });
    const card = randomUUID();
    const conflict = await send({ data: { card } }).catch((error) => error);
    expect(conflict).toMatchObject({ name: "EmitError", code: "WV-IDEMPOTENCY-CONFLICT" });
    expect(inspect(conflict, { depth: null })).not.toContain(card);
  });
});

test("refuses a pg client with no open transaction, or no client at all", async () => {
  await expect(emit(await newClient(), event)).rejects.toMatchObject({
    code: "WV-NO-TRANSACTION",
    message: expect.stringContaining("begin"),
  });
  await expect(emit(undefined as never, event)).rejects.toMatchObject({ code: "WV-NO-TRANSACTION" });
});

test("is one statement, so a rollback comes before it or takes the event back", async () => {
  const request = { ...event, orderingKey: randomUUID() };
  const client = await newClient();
  await client.query("begin");
  const query = vi.spyOn(client, "query");
  await Promise.all([emit(client, request), client.query("rollback")]);
  expect(query).toHaveBeenCalledTimes(2);

  await client.query("begin");
  const [, refusal] = await Promise.all([client.query("rollback"), failure(emit(client, request))]);
  expect(refusal).toMatchObject({ code: "WV-NO-TRANSACTION" });
  expect(await stored(request.orderingKey)).toEqual([]);
});

test("is not misled by a temporary table named like a type", async () => {
  const client = await newClient();
  await client.query("create temporary table text (); create temporary table json (); begin");
  const key = randomUUID();
  const id = await emit(client, { ...event, orderingKey: key });
  await client.query("commit");
  expect(await stored(key)).toEqual([{ id, data: "{}" }]);
});

test.each([
  [{ idempotency_key: "k" }, /no option idempotency_key/],
  [{ idempotencyKey: { id: 1 } }, /idempotencyKey must be a string/],
  [{ scope: "default/\0/live" }, /scope holds a NUL/],
])("refuses %j before it sends anything", async (options, message) => {
  const client = await newClient();
  await client.query("begin");
  await expect(emit(client, { ...event, ...options })).rejects.toThrow(message);
  expect((await client.query("commit")).command).toBe("COMMIT");
});

test("its types take every library's transaction, and no pool", async () => {
  const options = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --types node";
  const compiled = promisify(execFile)("npx", [
    "tsc",
    ...options.split(" "),
    `${import.meta.dirname}/types.mts`,
  ]);
  expect((await compiled.catch((error) => error)).stdout).toBe("");
  await compiled;
});

test.each([
  ["no schema", "select"],
  ["an older schema", "create schema weave"],
])("says to migrate a database that has %s", async (_, statement) => {
  const empty = await createDatabase({ migrated: false });
  await empty.sql(statement);
  const db = drizzle(empty.url);
  const refusal = await db.transaction((tx) => emit(tx, event)).catch((error) => error);
  await db.$client.end();
  await empty.drop();
  expect(refusal).toMatchObject({
    code: "WV-NOT-INSTALLED",
    message: expect.stringContaining("weave migrate"),
  });
});

test("tells a role without the grant which one it needs", async () => {
  const stranger = await createLogin(database.adminUrl, []);
  const db = drizzle(stranger.url);
  const refusal = await db.transaction((tx) => emit(tx, event)).catch((error) => error);
  await db.$client.end();
  await stranger.drop();
  expect(refusal).toMatchObject({ code: "WV-FORBIDDEN", message: expect.stringContaining("weave_emitter") });
});
