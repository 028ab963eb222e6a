import { eventually } from "../harness/index.ts";
import { noRetries, testReceiver } from "../harness/scenario.ts";

/** A receiver's handler that fails with this body. */
export const failWith =
  (body, headers = {}, status = 422) =>
  (_request, response) =>
    void response.writeHead(status, headers).end(body);

/** A tenant of its own with one subscription, `shop`, which gets no retries. */
export async function shop(weave, handler, settings = {}, way = "subscribeByUrl") {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver(handler)];
  const saved = await tenant[way](receiver, { name: "shop", ...noRetries, ...settings });
  const pathOf = (delivery, query = "") => `${tenant.E}/deliveries/${delivery.id}/attempt${query}`;
  const inspect = (delivery, token?, query?) => tenant.ok("GET", pathOf(delivery, query), undefined, token);
  return {
    ...tenant,
    receiver,
    saved,
    pathOf,
    inspect,
    edit: (fields) => tenant.ok("PATCH", `${tenant.E}/subscriptions/shop`, fields),
    /** Emits data given as text, and returns its delivery once that has had an attempt. */
    async attempt(data = '{"order":1042}', more = {}) {
      const body = `{"data":${data},${JSON.stringify({ type: "order.paid", ...more }).slice(1)}`;
      const { id } = await tenant.ok("POST", `${tenant.E}/events`, body);
      return eventually(
        async () => (await tenant.deliveries({ event_id: id })).find((one) => one.attempts) ?? false,
      );
    },
  };
}
