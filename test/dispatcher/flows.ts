import { testReceiver } from "../harness/scenario.ts";

export const dataOf = ({ text }) => JSON.parse(text).data;

/** A new tenant with one subscription by URL, and the means to act on it. */
export async function subscribed(weave, handler?, overrides?) {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver(handler);
  const { name, destination_id } = await tenant.subscribeByUrl(receiver, overrides);
  const path = `${tenant.E}/subscriptions/${name}`;
  return {
    tenant,
    receiver,
    path,
    health: () => tenant.ok("GET", `${path}/health`),
    act: (verb) => tenant.ok("POST", `${path}/${verb}`),
    edit: (fields) => tenant.ok("PATCH", path, fields),
    /** Sets columns of its flow, as the passing of time would. */
    setFlow: (assignments) =>
      weave.db.sql(`update weave.flows set ${assignments} where subscription_id = $1`, [destination_id]),
  };
}

/** Makes a tenant's deliveries this many days older. Their ids hold their age. */
export function ageDeliveries(db, { tenant_id }, days) {
  const older = (id) =>
    `weave.place_in_time(weave.id_time(${id}) + interval '0.5 ms' - $2 * interval '24 hours', ${id})`;
  const tables = ["queue", "attempts", "incidents"].map(
    (table) =>
      `${table} as (update weave.${table} set delivery_id = ${older("delivery_id")} where tenant_id = $1)`,
  );
  return db.sql(
    `with ${tables.join(", ")} update weave.deliveries set id = ${older("id")} where tenant_id = $1`,
    [tenant_id, days],
  );
}
