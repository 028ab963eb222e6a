import { seedHistory } from "../harness/history.ts";

/** Four subscriptions to one URL, their deliveries, and the tallies that a dispatcher would have kept. */
export async function seedEnvironment(db, tenant, url, count, mix) {
  const subscriptions = [];
  for (const name of ["billing", "warehouse", "analytics", "crm"]) {
    subscriptions.push(
      await tenant.ok("POST", `${tenant.E}/subscriptions`, { name, url, event_types: ["*"] }),
    );
  }
  await seedHistory(db, subscriptions, count, mix);
  await db.sql(
    `insert into weave.attempt_tallies
       (tenant_id, environment_id, subscription_id, minute, acknowledged, failed, total_duration_ms)
     select
       d.tenant_id, d.environment_id, d.subscription_id, date_trunc('minute', a.finished_at),
       count(*) filter (where a.outcome = 'ACK'), count(*) filter (where a.outcome <> 'ACK'), count(*) * 80
     from weave.deliveries d
     join weave.attempts a on (a.tenant_id, a.environment_id, a.delivery_id) = (d.tenant_id, d.environment_id, d.id)
     where d.environment_id = $1
     group by 1, 2, 3, 4`,
    [tenant.environment_id],
  );
}
