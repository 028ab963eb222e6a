import { Database, findDeliveries } from "@weave-outbox/store";

/** Mostly delivered, with a fresh backlog at the head, and one type that was sent only long ago. */
export const ordinaryMix = `case
  when n > $2 - 20 then 'leased'
  when n > $2 * 0.93 then 'pending'
  when n > $2 * 0.72 and n % 3 = 0 then 'retry'
  when n % 11 = 0 then 'incident'
  when n % 23 = 0 then 'closed'
  else 'delivered'
end`;

/**
 * Writes `count` events by SQL, 100 ms apart and ending an hour ago, each with a delivery to the next of
 * these subscriptions in turn. `mix` is SQL for delivery n's state. No dispatcher may be running.
 */
export function seedHistory(db, subscriptions, count, mix) {
  return db.sql(
    `with seeds as materialized (
       select
         s.tenant_id, s.project_id, s.environment_id, s.subscription_id, s.id as revision_id,
         to_timestamp(ms / 1000.0) as at, ${mix} as state,
         (lpad(to_hex(ms), 12, '0') || '7000' || '8000' || lpad(to_hex(n), 12, '0'))::uuid as id,
         (lpad(to_hex(ms), 12, '0') || '7000' || '9000' || lpad(to_hex(n), 12, '0'))::uuid as event_id,
         case when n <= 100 then 'order.imported' when n % 7 < 4 then 'order.made' else 'order.paid' end as type
       from generate_series(1, $2::integer) n
       cross join lateral (select $3::bigint - 100::bigint * ($2 - n) as ms) made
       join weave.revisions s on s.id = ($1::uuid[])[1 + n % cardinality($1::uuid[])]
       order by n
     ), events as (
       insert into weave.events (tenant_id, id, project_id, environment_id, emitted_at, type, data)
       select tenant_id, event_id, project_id, environment_id, at, type, '{}' from seeds
     ), deliveries as (
       insert into weave.deliveries (tenant_id, environment_id, id, subscription_id, revision_id, event_id, event_type)
       select tenant_id, environment_id, id, subscription_id, revision_id, event_id, type from seeds
     ), attempts as (
       insert into weave.attempts (tenant_id, environment_id, delivery_id, id, started_at, finished_at, generation, outcome)
       select tenant_id, environment_id, id, id, at, at, 1, case state when 'delivered' then 'ACK' else 'RECEIVER_FAILURE' end
       from seeds where state not in ('pending', 'leased')
     ), incidents as (
       insert into weave.incidents
         (tenant_id, environment_id, delivery_id, subscription_id, revision_id, parked_at, closed_at, attempts, code)
       select tenant_id, environment_id, id, subscription_id, revision_id, at,
              case state when 'closed' then at end, 1, 'RECEIVER_FAILURE'
       from seeds where state in ('incident', 'closed')
     )
     insert into weave.queue
       (tenant_id, environment_id, subscription_id, delivery_id, revision_id, event_id, attempts, due,
        leased_at, lease_token)
     select tenant_id, environment_id, subscription_id, id, revision_id, event_id, (state = 'retry')::integer,
            case when state <> 'pending' then now() + interval '1 hour' end,
            case state when 'leased' then now() end, case state when 'leased' then id end
     from seeds where state in ('pending', 'leased', 'retry')`,
    [subscriptions.map(({ id }) => id), count, Date.now() - 3_600_000],
  );
}

/** Runs `work` as the API's role, and counts the table rows and index entries that it read. */
export async function countingReads(db, tenantId, work) {
  const api = new Database({ url: db.url, role: "api", poolSize: 1 });
  const count = `select sum(pg_stat_get_xact_tuples_returned(oid))::integer as read
                 from pg_class where relnamespace = 'weave'::regnamespace`;
  try {
    return await api.transaction(tenantId, async (tx) => {
      const found = await work(tx);
      return { ...found, rowsRead: (await tx.$client.query(count)).rows[0].read };
    });
  } finally {
    await api.close();
  }
}

export const examinePage = (db, scope, filter, page) =>
  countingReads(db, scope.tenantId, (tx) => findDeliveries(tx, scope, filter, page));
