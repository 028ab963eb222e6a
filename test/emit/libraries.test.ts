import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { inspect, promisify } from "node:util";
import { PrismaPg } from "@prisma/adapter-pg";
import { emit, rawJson, type Transaction } from "@weave-outbox/emit";
import { bootstrap } from "@weave-outbox/store";
import { sql as drizzleSql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { drizzle as drizzlePostgres } from "drizzle-orm/postgres-js";
import { CamelCasePlugin, Kysely, PostgresDialect } from "kysely";
import pg from "pg";
import postgres from "postgres";
import { afterAll, describe, expect, test } from "vitest";
import { createDatabase, startReceiver } from "../harness/index.ts";
import { createLogin } from "./login.ts";

// The client needs no engine binary. Should Prisma ask for one, it asks here and fails.
const mirror = await startReceiver(() => 404);
await promisify(execFile)(
  process.execPath,
  [createRequire(import.meta.url).resolve("prisma/build/index.js"), "generate"],
  {
    cwd: fileURLToPath(new URL("prisma", import.meta.url)),
    env: { ...process.env, CHECKPOINT_DISABLE: "1", PRISMA_ENGINES_MIRROR: mirror.url },
  },
).finally(mirror.stop);
const { PrismaClient } = await import("./prisma/dist/client.ts");

const database = await createDatabase();
await bootstrap(database.url, { tenant: "default", project: "default", environment: "default" });
const login = await createLogin(database.adminUrl, ["weave_emitter"]);
await database.sql(`create table orders (id text primary key); grant all on orders to ${login.name}`);

const pool = new pg.Pool({ connectionString: login.url });
const overPg = drizzle(pool);
const overPostgres = drizzlePostgres(postgres(login.url));
const kysely = new Kysely<{ orders: { id: string } }>({
  dialect: new PostgresDialect({ pool }),
  plugins: [new CamelCasePlugin()],
});
const prisma = new PrismaClient({ adapter: new PrismaPg({ connectionString: login.url }) });

afterAll(async () => {
  await Promise.all([pool.end(), overPostgres.$client.end(), prisma.$disconnect()]);
  await login.drop();
  await database.drop();
});

type Work = (tx: Transaction) => Promise<unknown>;

/** Each inserts an order its own way, and runs the work in the same transaction. */
const libraries: Record<string, { whole: unknown; order(id: string, work: Work): Promise<unknown> }> = {
  pg: {
    whole: pool,
    async order(id, work) {
      const tx = await pool.connect();
      try {
        await tx.query("begin");
        await tx.query("insert into orders values ($1)", [id]);
        const result = await work(tx);
        await tx.query("commit");
        return result;
      } finally {
        tx.release(true);
      }
    },
  },
  "drizzle over pg": {
    whole: overPg,
    order: (id, work) =>
      overPg.transaction((tx) =>
        tx.execute(drizzleSql`insert into orders values (${id})`).then(() => work(tx)),
      ),
  },
  "drizzle over postgres": {
    whole: overPostgres,
    order: (id, work) =>
      overPostgres.transaction((tx) =>
        tx.execute(drizzleSql`insert into orders values (${id})`).then(() => work(tx)),
      ),
  },
  Kysely: {
    whole: kysely,
    order: (id, work) =>
      kysely.transaction().execute(async (tx) => {
        await tx.insertInto("orders").values({ id }).execute();
        return work(tx);
      }),
  },
  Prisma: {
    whole: prisma,
    order: (id, work) => prisma.$transaction((tx) => tx.orders.create({ data: { id } }).then(() => work(tx))),
  },
};

const event = { scope: "default/default/default", type: "order.placed", data: {} };
const stored = (key: string) =>
  database.sql("select id, data from weave.events where ordering_key = $1", [key]);
const orders = (id: string) => database.sql("select id from orders where id = $1", [id]);

describe.each(Object.entries(libraries))("%s", (_, { whole, order }) => {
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
    const declined = order(key, async (tx) => {
      await emit(tx, { ...event, orderingKey: key });
      throw new Error("card declined");
    });
    await expect(declined).rejects.toThrow("card declined");
    expect([await stored(key), await orders(key)]).toEqual([[], []]);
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
    await expect(send({ type: "not a type" })).rejects.toMatchObject({ code: "WV-VALIDATION" });
    const card = randomUUID();
    const conflict = await send({ data: { card } }).catch((error) => error);
    expect(conflict).toMatchObject({ name: "EmitError", code: "WV-IDEMPOTENCY-CONFLICT" });
    expect(inspect(conflict, { depth: null })).not.toContain(card);
  });
});

test("refuses a pg client with no open transaction, or no client at all", async () => {
  const client = await pool.connect();
  const refusal = await emit(client, event).catch((error) => error);
  client.release();
  expect(refusal).toMatchObject({ code: "WV-NO-TRANSACTION", message: expect.stringContaining("begin") });
  await expect(emit(undefined as never, event)).rejects.toMatchObject({ code: "WV-NO-TRANSACTION" });
});

test("refuses a misspelt option", async () => {
  const misspelt = { ...event, idempotency_key: "k" };
  await expect(kysely.transaction().execute((tx) => emit(tx, misspelt))).rejects.toThrow(
    /no option idempotency_key/,
  );
});

test("says when the database has not been migrated", async () => {
  const empty = await createDatabase({ migrated: false });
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
