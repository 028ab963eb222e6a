import { eventually } from "../harness/index.ts";
import { noRetries, testReceiver } from "../harness/scenario.ts";

/** Follows the cursor to the end, and adds the results up. */
export async function workThrough(tenant, path, body = {}) {
  const total = { processed: 0 };
  let cursor;
  do {
    const { processed, skipped, next_cursor } = await tenant.ok("POST", path, { ...body, cursor });
    for (const [what, count] of Object.entries({ processed, ...skipped }))
      total[what] = (total[what] ?? 0) + count;
    cursor = next_cursor;
  } while (cursor);
  return total;
}

export function dataOf({ text }) {
  const { data, payload } = JSON.parse(text);
  return data ?? payload.payload;
}

/** A new tenant with the subscription `orders`, which has no retries unless `settings` gives it some. */
export async function shop(weave, handler?, { reviewed = false, ...settings } = {}) {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver(handler);
  const orders = `${tenant.E}/subscriptions/orders`;
  const save = (to = receiver, more = {}) =>
    tenant[reviewed ? "subscribe" : "subscribeByUrl"](to, {
      name: "orders",
      ...noRetries,
      ...settings,
      ...more,
    });
  await save();
  return {
    tenant,
    receiver,
    save,
    act: (action) => tenant.ok("POST", `${orders}/${action}`),
    edit: (changes) => tenant.ok("PATCH", orders, changes),
    replay: (body?) => workThrough(tenant, `${orders}/replay`, body),
    all: (remedy, body?) => workThrough(tenant, `${tenant.E}/deliveries/${remedy}`, body),
    fix: ({ id }, remedy) => tenant.request("POST", `${tenant.E}/deliveries/${id}/${remedy}`),
    /** Events with these data, in one batch. The first letter of each is its ordering key. */
    emit: async (names, type = "order.made") =>
      (
        await tenant.ok("POST", `${tenant.E}/events/batch`, {
          events: names.map((name) => ({ type, data: name, ordering_key: name[0] })),
        })
      ).events,
    /** Waits until nothing is queued and this many incidents are open. No request can follow that. */
    settled: (open_incidents = 0) =>
      eventually(async () => {
        const health = await tenant.ok("GET", `${orders}/health`);
        return health.backlog === 0 && health.open_incidents === open_incidents;
      }),
  };
}

export const numbered = (key, count, first = 1) =>
  Array.from({ length: count }, (_, n) => `${key}${first + n}`);
