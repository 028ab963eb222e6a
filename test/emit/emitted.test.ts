import { bootstrap } from "@weave-outbox/store";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { connect, createDatabase } from "../harness/index.ts";
import { createLogin } from "./login.ts";

const db = await createDatabase();
const { environment_id } = await bootstrap(db.url, { tenant: "shop", project: "p", environment: "e" });
await bootstrap(db.url, { tenant: "other", project: "p", environment: "e" });
const login = await createLogin(db.adminUrl, [`weave_emitter_${db.name}`]);

afterAll(async () => {
  await login.drop();
  await db.drop();
});

async function session(first = "begin", url = login.url) {
  const client = await connect(url);
  onTestFinished(() => client.end());
  await client.query(first);
  return client;
}

const emit = (type, scope = "shop/p/e") => `select weave.emit('${scope}', '${type}', '{}')`;
const typesIn = async (client) =>
  (await client.query("select type from weave.emitted()")).rows.map((row) => row.type);

test("it returns each event whole, with its scope by names and its data as written", async () => {
  const app = await session();
  const data = '{"b": 1.10,  "a": "\\u0000"}';
  const { rows } = await app.query(
    "select weave.emit($1, 'a.b', $2, 'once', 'line', tags => '{z,y}') as id",
    [environment_id, data],
  );
  await app.query("select weave.emit('shop/new/live', 'c.d', 'null', create_scope => true)");
  expect((await app.query("select *, data::text from weave.emitted()")).rows).toEqual([
    {
      id: rows[0].id,
      scope: "shop/p/e",
      type: "a.b",
      data,
      idempotency_key: "once",
      ordering_key: "line",
      tags: ["y", "z"],
    },
    {
      id: expect.any(String),
      scope: "shop/new/live",
      type: "c.d",
      data: "null",
      idempotency_key: null,
      ordering_key: null,
      tags: [],
    },
  ]);
});

test("events come in the order emitted, across tenants and hundreds of savepoints", async () => {
  const app = await session();
  const types = Array.from({ length: 200 }, (_, n) => `n.${n}`);
  await app.query(
    types
      .map((type, n) => `savepoint s; ${emit(type, n % 2 ? "other/p/e" : "shop/p/e")}; release s`)
      .join(";"),
  );
  expect(await typesIn(app)).toEqual(types);
});

test("open and released savepoints count, and those rolled back do not", async () => {
  const app = await session();
  await app.query(`savepoint a; ${emit("released")}; release a`);
  await app.query(`savepoint b; savepoint c; ${emit("undone")}; release c; rollback to b`);
  await app.query(`savepoint d; ${emit("open")}`);
  expect(await typesIn(app)).toEqual(["released", "open"]);
  await app.query("rollback to d");
  expect(await typesIn(app)).toEqual(["released"]);
});

test.each(["read committed", "repeatable read", "serializable"])(
  "under %s, no other transaction's event shows, whenever it began or committed",
  async (isolation) => {
    const [earlier, later] = [await session(), await session()];
    await earlier.query(emit("earlier"));
    const app = await session(`${emit("before")}; commit; begin isolation level ${isolation}`);
    expect(await typesIn(app)).toEqual([]);
    await app.query(emit("mine"));
    await earlier.query(emit("earlier"));
    await later.query(`${emit("later")}; savepoint s; ${emit("later")}; release s`);
    await app.query(`savepoint s; ${emit("mine.too")}`);
    expect(await typesIn(app)).toEqual(["mine", "mine.too"]);
    await Promise.all([earlier.query("commit"), later.query("commit")]);
    expect(await typesIn(app)).toEqual(["mine", "mine.too"]);
    await app.query("commit");
    expect(await typesIn(app)).toEqual([]);
  },
);

test("a repeated idempotency key does not show the event of the transaction that used it first", async () => {
  const keyed = "select weave.emit('shop/p/e', 'keyed', '{}', 'k')";
  const app = await session(`begin; ${keyed}; ${keyed}`);
  expect(await typesIn(app)).toEqual(["keyed"]);
  await app.query(`commit; begin; ${keyed}; ${emit("new")}`);
  expect(await typesIn(app)).toEqual(["new"]);
});

test("a login that may not emit may not call it", async () => {
  const stranger = await createLogin(db.adminUrl, []);
  onTestFinished(stranger.drop);
  await db.sql(`grant usage on schema weave to ${stranger.name}`);
  await expect(typesIn(await session("begin", stranger.url))).rejects.toThrow(
    "permission denied for function",
  );
});

test("it reads no older event, though its plan was made on a nearly empty table", async () => {
  const app = await session(`analyze; begin; ${emit("a")}; select weave.emitted(); rollback`, db.url);
  await db.sql(
    `insert into weave.events (tenant_id, id, project_id, environment_id, emitted_at, type, data)
     select tenant_id, weave.time_ordered_id(at), project_id, id, at, 'old', '{}'
     from weave.environments, generate_series(now() - interval '1 hour', now() - interval '1 minute', '1 second') at`,
  );
  const reads = `
    select sum(pg_stat_get_xact_tuples_returned(oid))::integer as count
    from pg_class
    where relnamespace = 'weave'::regnamespace and relname ~ '^events'`;
  const [, , before, found, after] = await app.query(
    `begin; ${emit("mine")}; ${reads}; select type from weave.emitted(); ${reads}`,
  );
  expect(found.rows).toEqual([{ type: "mine" }]);
  // Of 7,000 old events none is read. The few hundred that the tests above have just emitted may be.
  expect(after.rows[0].count - before.rows[0].count).toBeLessThan(300);
});
