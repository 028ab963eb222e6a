import { randomBytes } from "node:crypto";
import { bootstrap } from "@weave-outbox/store";
import { afterEach, beforeEach, expect, test } from "vitest";
import { seedCustomers, seedEvents } from "../bench/rig/seeding.ts";
import { connect, createDatabase } from "../harness/index.ts";

let db;
let client;
beforeEach(async () => {
  db = await createDatabase();
  client = await connect(db.url);
});
afterEach(async () => {
  await client.end();
  await db.drop();
});

/** The index entries and table rows that one round of a dispatcher's statements reads, by relation. */
async function readsOfOneRound({ tenant_id, environment_id, subscription_id }) {
  const counters = `
    select relname, pg_stat_get_xact_tuples_returned(oid)::integer as reads
    from pg_class where relnamespace = 'weave'::regnamespace`;
  await client.query("begin");
  const before = (await client.query(counters)).rows;
  await client.query("select * from weave.next_turns(8), weave.wake_timers(8)");
  await client.query("select * from weave.expired_leases(8)");
  await client.query("select weave.emit($1, 'order.paid', '{}', 'key-' || random())", [environment_id]);
  const scope = [[tenant_id], [environment_id]];
  const [lease] = (
    await client.query("select * from weave.claim($1, $2, $3, '{1}', '{}', '{999}', 9999, 99)", [
      ...scope,
      [subscription_id],
    ])
  ).rows;
  const held = [...scope, [lease.delivery_id], [lease.token]];
  await client.query("select weave.recheck($1, $2, $3, $4, $5)", [...held, [lease.revision_id]]);
  await client.query(
    "select weave.settle($1, $2, $3, $4, '{park}', '{}', '{}', '{}', '{}', '{}', '{}', '{DELIVERY_FAILED}', '[]', false)",
    held,
  );
  await client.query("select from weave.delivery_states where (tenant_id, id) = ($1, $2)", [
    tenant_id,
    lease.delivery_id,
  ]);
  const after = (await client.query(counters)).rows;
  await client.query("commit");
  return after.map(({ relname, reads }) => ({
    relname,
    reads: reads - before.find((row) => row.relname === relname).reads,
  }));
}

const flowStates = [
  ["ever_ordered = true", 200],
  ["failures = 5", 400],
  ["probe_at = now()", 400],
  ["probe_at = 'infinity', early_probe_at = now()", 2_000],
];

const hotTables = "weave.queue, weave.events, weave.deliveries, weave.incidents, weave.attempts";

test.each([
  { when: "on a new installation, never analyzed", customersFirst: false, vacuum: null },
  { when: "on a new installation, analyzed while nearly empty", customersFirst: false, vacuum: "" },
  { when: "with many customers, on a queue never analyzed", customersFirst: true, vacuum: null },
  {
    when: "with many customers, on a queue analyzed while nearly empty",
    customersFirst: true,
    vacuum: hotTables,
  },
])("plans made $when read only a few rows once the tables have grown", async ({ customersFirst, vacuum }) => {
  const { tenant_id } = await bootstrap(db.url, { tenant: "t", project: "p", environment: "e" });
  const weave = { db, settings: { WEAVE_MASTER_KEY: randomBytes(32).toString("base64") } };
  const seed = (count) =>
    seedCustomers(weave, tenant_id, count, "https://receiver.test/hook", { analyze: customersFirst });
  const early = await seed(customersFirst ? 300 : 1);
  await seedEvents(db, early.slice(0, 1), 1);
  if (vacuum !== null) await db.sql(`vacuum analyze ${vacuum}`);
  await readsOfOneRound(early[0]);
  for (const [state] of flowStates) {
    await db.sql(`update weave.flows set ${state}`);
    await readsOfOneRound(early[0]);
  }
  await db.sql("update weave.flows set ever_ordered = false, failures = 0, probe_at = null");

  const customers = customersFirst ? early : await seed(300);
  await seedEvents(db, customers, 10);
  await seedEvents(db, customers.slice(-1), 3_000);
  const readsAbove = async (most) =>
    (await readsOfOneRound(customers.at(-1))).filter(({ reads }) => reads > most);
  expect(await readsAbove(40)).toEqual([]);
  // Flow control looks further into the backlog, but by a fixed number of rows.
  for (const [state, most] of flowStates) {
    await db.sql(`update weave.flows set ${state} where subscription_id = $1`, [
      customers.at(-1).subscription_id,
    ]);
    expect(await readsAbove(most), state).toEqual([]);
  }
});
