const subscriptions = {
  billing: ["invoice.paid", "invoice.*"],
  warehouse: ["order.placed", "order.*"],
  analytics: ["customer.updated", "*"],
  "crm-sync": ["customer.created", "customer.*"],
};

/**
 * Writes a week of finished deliveries straight into the tables, as a dispatcher would have left them.
 * Traffic rises and falls, and one delivery in a hundred is an incident. Nothing is queued, so nothing is sent.
 */
export async function seedHistory(db, tenant, count, urlOf) {
  const ids = [];
  for (const [name, [, pattern]] of Object.entries(subscriptions)) {
    const request = { name, url: urlOf(name), event_types: [pattern] };
    ids.push((await tenant.ok("POST", `${tenant.E}/subscriptions`, request)).id);
  }
  await db.sql(
    `with made as materialized (
       select
         weave.time_ordered_id(at) as id, at, s.id as subscription_id, s.destination_id, ($5::text[])[n % 4 + 1] as type,
         n % 100 = 1 as failed,
         (90 + 25 * sin(n * 60.0 / $6) + 12 * sin(n * 410.0 / $6) + n % 17)::integer as duration_ms,
         n
       from generate_series(1, $6::integer) n
       cross join lateral (select (1 - n::float8 / $6) * 14 * pi() as turn) week
       cross join lateral (
         select now() - interval '1 day' * (turn + 0.45 * sin(turn) + 0.02 * sin(7 * turn)) / (2 * pi()) as at
       ) moment
       join weave.subscriptions s on s.id = ($4::uuid[])[n % 4 + 1]
     ), events as (
       insert into weave.events (tenant_id, project_id, environment_id, id, emitted_at, type, data)
       select $1, $2, $3, id, at, type, format('{"id":%s,"total":{"amount":4200,"currency":"EUR"}}', n) from made
     ), deliveries as (
       insert into weave.deliveries (tenant_id, environment_id, id, destination_id, subscription_id, event_id, event_type)
       select $1, $3, id, destination_id, subscription_id, id, type from made
     ), attempts as (
       insert into weave.attempts
         (tenant_id, environment_id, delivery_id, id, started_at, finished_at, generation, duration_ms, http_status, outcome)
       select
         $1, $3, id, id, at, at + duration_ms * interval '1 ms', 1, duration_ms,
         case when failed then 503 else 204 end, case when failed then 'RECEIVER_FAILURE' else 'ACK' end
       from made
     ), incidents as (
       insert into weave.incidents
         (tenant_id, environment_id, delivery_id, destination_id, subscription_id, parked_at, attempts, code)
       select $1, $3, id, destination_id, subscription_id, at, 1, 'RECEIVER_FAILURE' from made where failed
     )
     insert into weave.attempt_tallies
       (tenant_id, environment_id, destination_id, minute, acknowledged, failed, total_duration_ms)
     select
       $1, $3, destination_id, date_trunc('minute', at),
       count(*) filter (where not failed), count(*) filter (where failed), sum(duration_ms)
     from made
     group by 3, 4`,
    [
      tenant.tenant_id,
      tenant.project_id,
      tenant.environment_id,
      ids,
      Object.values(subscriptions).map(([type]) => type),
      count,
    ],
  );
}
