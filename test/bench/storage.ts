// What one delivered event leaves on disk and writes to PostgreSQL's log.
import { drainQueue, queueWork } from "./rig/draining.ts";
import { whole } from "./rig/figures.ts";
import { withRig } from "./rig/rig.ts";

const count = 100_000;
const kept = "'{weave.events, weave.deliveries, weave.attempts}'::regclass[]";

async function logPosition({ db }) {
  return (await db.sql("select pg_current_wal_lsn() - '0/0' as bytes"))[0].bytes;
}

async function measure(rig, weave, customers) {
  const before = await logPosition(weave);
  await queueWork(weave, { count, urls: Array(customers).fill(`${rig.receiver.url}/hook`) });
  await drainQueue(rig, weave, { count });
  const logged = (await logPosition(weave)) - before;
  const parts = await weave.db.sql(
    `select id::text as name, pg_table_size(id)::float8 / $1 as bytes
     from (select unnest(${kept}) as id union all select indexrelid from pg_index where indrelid = any (${kept})) parts
     order by 1`,
    [count],
  );
  const stored = parts.reduce((sum, { bytes }) => sum + bytes, 0);
  console.log(
    `Customers: ${whole(customers)}. Stored ${whole(stored)} bytes, logged ${whole(logged / count)}`,
  );
  for (const { name, bytes } of parts) if (bytes >= 1) console.log(`  ${name}: ${whole(bytes)}`);
}

export default () =>
  withRig(async (rig) => {
    for (const customers of [1, 1_000]) await rig.withWeave((weave) => measure(rig, weave, customers));
  });
