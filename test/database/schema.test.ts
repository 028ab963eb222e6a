import { afterAll, expect, test } from "vitest";
import { createDatabase, runOnce } from "../harness/index.ts";
import { dumpSchema } from "../harness/schema-dump.ts";

const db = await createDatabase();
afterAll(db.drop);
const [{ major }] = await db.sql("select current_setting('server_version_num')::integer / 10000 as major");

// Each major version spells a dump a little differently.
test.skipIf(major !== 15 && !process.env.CI)("schema.sql is what a migration makes", async () => {
  const heading =
    "-- Generated on PostgreSQL 15, for a database named weave: npm test -- database/schema --update\n\n";
  await expect(heading + (await dumpSchema(db))).toMatchFileSnapshot("../../schema.sql");
});

test("every function compiles, which the migrator does not stop to check", async () => {
  const functions = await db.sql(
    "select pg_get_functiondef(oid) as text from pg_proc where pronamespace = 'weave'::regnamespace",
  );
  expect(functions.length).toBeGreaterThan(50);
  await runOnce(db.url, "begin", ...functions.map(({ text }) => text), "rollback");
});

const queued = (columns, values) =>
  `insert into weave.queue (tenant_id, environment_id, subscription_id, delivery_id, revision_id, event_id, ${columns})
   select id, id, id, id, id, id, ${values} from gen_random_uuid() id`;
const attempted = (values) =>
  `insert into weave.attempts
     (tenant_id, environment_id, delivery_id, id, started_at, finished_at, generation, outcome, http_status, reason)
   select id, id, id, id, now(), now(), ${values} from gen_random_uuid() id`;
const parked = (values) =>
  `insert into weave.incidents
     (tenant_id, environment_id, delivery_id, subscription_id, revision_id, parked_at, attempts, code, sequence, replaced_by)
   select id, id, id, id, id, now(), 1, ${values} from gen_random_uuid() id`;

test.each([
  ["lease_has_token_and_expiry", queued("leased_at, lease_token", "now(), id")],
  ["lease_has_token_and_expiry", queued("lease_token", "id")],
  ["blocked_waits_behind_its_key", queued("blocked, due", "true, 'infinity'")],
  ["key_has_sequence", queued("ordering_key", "'k'")],
  ["generation_counts_from_one", attempted("0, 'ACK', 200, null")],
  ["outcome_is_known", attempted("1, 'FINE', null, null")],
  ["only_an_answer_has_a_status", attempted("1, 'ACK_UNKNOWN', 200, null")],
  ["only_a_failure_has_a_reason", attempted("1, 'ACK', 200, 'dns'")],
  ["code_is_known", parked("'ACK', null, null")],
  ["key_has_sequence", parked("'DELIVERY_FAILED', 1, null")],
  ["replaced_is_closed", parked("'DELIVERY_FAILED', null, id")],
])("the schema refuses a row that breaks %s (%#)", async (constraint, statement) => {
  await expect(db.sql(statement)).rejects.toMatchObject({ constraint });
});
