import { seedCustomers } from "../bench/rig/seeding.ts";
import { runOnce } from "./database.ts";

const tables = ["events", "event_tags", "deliveries", "attempts", "incidents"];
const monthMs = 28 * 24 * 3_600_000;

/** Each table's indexes are dropped while `load` runs, since building them afterwards is many times faster. */
async function withoutIndexes(db, load) {
  const indexes = await db.sql(
    `select
       coalesce('alter table ' || indrelid::regclass || ' drop constraint ' || conname, 'drop index ' || indexrelid::regclass) as drop,
       pg_get_indexdef(indexrelid) as build,
       'alter table ' || indrelid::regclass || ' add constraint ' || conname
         || case contype when 'p' then ' primary key' else ' unique' end || ' using index ' || conname as constrain
     from pg_index
     left join pg_constraint on conindid = indexrelid
     where indrelid = any ($1::regclass[])`,
    [tables.map((table) => `weave.${table}`)],
  );
  await runOnce(db.adminUrl, ...indexes.map(({ drop }) => drop));
  await load();
  await inTwoSessions(
    db,
    indexes.map(({ build }) => build),
  );
  await runOnce(db.adminUrl, ...indexes.flatMap(({ constrain }) => constrain ?? []));
}

function inTwoSessions(db, statements) {
  const waiting = [...statements];
  // With no triggers, since the tags are loaded whole.
  const settings = "set session_replication_role = replica; set maintenance_work_mem = '512MB'";
  async function work() {
    while (waiting.length > 0) await runOnce(db.adminUrl, settings, waiting.shift());
  }
  return Promise.all([work(), work()]);
}

/**
 * Fills a new installation by SQL: customers `cus_0` and on, who take turns at four weeks of events. Event n has
 * the tag `order:n` and, if n is even, the key `key-n`. Each customer's first has the key `welcome`, and the tag
 * `plan:trial` too. One delivery in 101 is an incident, and the rest were delivered.
 */
export async function seedEventHistory(weave, customerCount, eventCount) {
  const { db, tenant_id } = weave;
  const urls = Array.from({ length: customerCount }, (_, n) => `https://hooks.example.com/cus_${n}/in`);
  const customers = await seedCustomers(weave, tenant_id, customerCount, urls, { analyze: false });
  await db.sql(
    `create table seeded_customers as
     select split_part(substr(path, 6), '/', 1)::integer as number, tenant_id, project_id, environment_id, subscription_id,
            id as revision_id
     from weave.revisions;
     update weave.projects p set name = 'cus_' || number from seeded_customers where p.id = project_id`,
  );

  const firstMs = Date.now() - monthMs;
  const msOf = (n) => firstMs + Math.floor((n * (monthMs - 3_600_000)) / eventCount);
  const idOf = (variant) =>
    `(lpad(to_hex(ms), 12, '0') || '7000${variant}' || lpad(to_hex(n), 12, '0'))::uuid`;
  const seeds = `(
    select c.*, n, to_timestamp(ms / 1000.0::float8) as at, ${idOf(9000)} as event_id, ${idOf(8000)} as delivery_id,
           case
             when n < ${customerCount} then 'customer.created'
             else (array['order.placed', 'order.paid', 'order.shipped', 'invoice.sent'])[1 + n / ${customerCount} % 4]
           end as type,
           array['order:' || n] || case when n < ${customerCount} then '{plan:trial}'::text[] end as tags
    from generate_series(0, ${eventCount - 1}) n
    cross join lateral (select ${firstMs} + n::bigint * ${monthMs - 3_600_000} / ${eventCount} as ms) made
    join seeded_customers c on c.number = n % ${customerCount}
  ) seeds`;
  await withoutIndexes(db, () =>
    inTwoSessions(db, [
      `insert into weave.events (tenant_id, id, project_id, environment_id, emitted_at, type, idempotency_key, tags, data)
       select tenant_id, event_id, project_id, environment_id, at, type,
              case when n < ${customerCount} then 'welcome' when n % 2 = 0 then 'key-' || n end, tags, '{"order":' || n || '}'
       from ${seeds}`,
      `insert into weave.event_tags (tenant_id, environment_id, event_id, value, tag)
       select tenant_id, environment_id, event_id, weave.tag_value(tag), tag from ${seeds}, unnest(tags) as tag`,
      `insert into weave.deliveries (tenant_id, environment_id, id, subscription_id, revision_id, event_id, event_type)
       select tenant_id, environment_id, delivery_id, subscription_id, revision_id, event_id, type from ${seeds}`,
      `insert into weave.attempts (tenant_id, environment_id, delivery_id, id, started_at, finished_at, generation, outcome)
       select tenant_id, environment_id, delivery_id, delivery_id, at, at, 1,
              case n % 101 when 0 then 'RECEIVER_FAILURE' else 'ACK' end
       from ${seeds}`,
      `insert into weave.incidents (tenant_id, environment_id, delivery_id, subscription_id, revision_id, parked_at, attempts, code)
       select tenant_id, environment_id, delivery_id, subscription_id, revision_id, at, 1, 'RECEIVER_FAILURE'
       from ${seeds} where n % 101 = 0`,
    ]),
  );

  /** What there is to know of event n. */
  return (n) => {
    const id = (variant) =>
      `${msOf(n).toString(16).padStart(12, "0")}7000${variant}${n.toString(16).padStart(12, "0")}`.replace(
        /^(.{8})(.{4})(.{4})(.{4})/,
        "$1-$2-$3-$4-",
      );
    const customer = customers[n % customerCount];
    return {
      ...customer,
      n,
      name: `cus_${n % customerCount}`,
      event_id: id(9000),
      delivery_id: id(8000),
      at: new Date(msOf(n)),
      E: `${weave.T}/projects/${customer.project_id}/environments/${customer.environment_id}`,
    };
  };
}
