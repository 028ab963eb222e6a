import { bootstrap } from "@weave-outbox/store";
import { expect, onTestFinished, test } from "vitest";
import { connect, createDatabase } from "../harness/index.ts";

test.each([
  ["never analyzed", "select"],
  ["analyzed while nearly empty", "vacuum analyze"],
])("a plan made on tables %s finds a name among many customers in a few reads", async (_, statement) => {
  const db = await createDatabase();
  onTestFinished(db.drop);
  await bootstrap(db.url, { tenant: "t", project: "p", environment: "e" });
  await db.sql(statement);
  const app = await connect(db.url);
  onTestFinished(() => app.end());
  const reads = `
    select sum(pg_stat_get_xact_tuples_returned(oid))::integer as count
    from pg_class
    where relnamespace = 'weave'::regnamespace and relname ~ '^(projects|environments)'`;
  const emitTo =
    "select weave.emit('t/' || n || '/e', 'a.b', '{}', create_scope => true) from generate_series";

  await app.query(`${emitTo}(1, 300) n`);
  const [, before, , after] = await app.query(`begin; ${reads}; ${emitTo}(300, 300) n; ${reads}; commit`);
  expect(after.rows[0].count - before.rows[0].count).toBe(2);
});
