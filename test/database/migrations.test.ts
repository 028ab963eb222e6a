import { bootstrap, Database, migrate, schema, schemaState, thisRelease } from "@weave-outbox/store";
import { is } from "drizzle-orm";
import { getTableConfig, PgTable } from "drizzle-orm/pg-core";
import { expect, onTestFinished, test } from "vitest";
import { createDatabase, runOnce, runWeave } from "../harness/index.ts";

const { migrations, steps } = await thisRelease();
const numbered = migrations.map(({ name }) => name);
const scope = { tenant: "acme", project: "shop", environment: "live" };

async function database(migrated) {
  const db = await createDatabase({ migrated });
  onTestFinished(db.drop);
  return db;
}

test("migrating several times at once applies each migration once, and again keeps the data", async () => {
  const db = await database(false);
  const runs = await Promise.all([1, 2, 3].map(() => migrate(db.url)));
  expect(runs.flatMap(({ applied }) => applied)).toEqual([
    ...numbered,
    "functions and views",
    ...steps.map(({ name }) => name),
  ]);

  const { token, ...ids } = await bootstrap(db.url, scope);
  expect(await migrate(db.url)).toEqual({ applied: [] });
  const again = await bootstrap(db.url, scope);
  expect(again).toMatchObject(ids);
  expect(again.token).not.toBe(token);
});

test("a migration that differs from the one applied is refused by name", async () => {
  const db = await database(true);
  await db.sql("update weave.migrations set sha256 = 'other' where name = $1", [numbered[1]]);
  await expect(migrate(db.url)).rejects.toThrow(numbered[1]);
});

test("after the schema changes hands, an administrator's migration leaves it working for the new owner", async () => {
  const heir = await database(false);
  const db = await database(true);
  await bootstrap(db.url, scope);
  await runOnce(db.adminUrl, `reassign owned by ${db.name} to ${heir.name}`);
  await migrate(db.adminUrl);

  const url = Object.assign(new URL(heir.url), { pathname: db.name }).href;
  await runOnce(url, "select weave.emit('acme/shop/live', 'order.placed', '{}')");
  const api = new Database({ url, role: "api" });
  onTestFinished(() => api.close());
  expect(await schemaState(api)).toBe("current");
});

test("the API refuses to start on a database that was never migrated", async () => {
  const db = await database(false);
  const env = { WEAVE_DATABASE_URL: db.url, WEAVE_PORT: "0", WEAVE_METRICS_PORT: "0" };
  expect(await runWeave(["api"], { env })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("weave migrate"),
  });
});

test("every column of the drizzle schema has the database's type and nullability", async () => {
  const db = await database(true);
  const actual = await db.sql(
    `select c.relname || '.' || a.attname as name, a.attnotnull as required,
            format_type(coalesce(nullif(t.typbasetype, 0), t.oid), null) as type
     from pg_attribute a
     join pg_class c on c.oid = a.attrelid
     join pg_type t on t.oid = a.atttypid
     where c.relnamespace = 'weave'::regnamespace and c.relkind = 'r' and a.attnum > 0`,
  );
  const declared = Object.values(schema)
    .filter((table) => is(table, PgTable))
    .map(getTableConfig)
    .flatMap(({ name, columns }) =>
      columns.map((column) => ({
        name: `${name}.${column.name}`,
        required: column.notNull,
        type: column.getSQLType(),
      })),
    );
  expect(declared).not.toEqual([]);
  expect(declared.map(({ name }) => actual.find((column) => column.name === name))).toEqual(declared);
});
