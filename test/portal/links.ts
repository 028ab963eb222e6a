/** Words of the operator's, which no page or message may show a customer. */
export const operatorWords =
  /\b(grant|binding|revision|operator|principal|tenant|project|environment|administrator|capabilit|role\b|master key|dispatcher|API token|this token|sign in\b|Weave Outbox|WEAVE_)/i;

/** A portal link, with ways to call the API as its holder. */
export async function makeLink(
  receiver,
  tenant,
  event_types = ["invoice.*"],
  makerToken = undefined,
  terms = {},
) {
  const link = await tenant.ok("POST", `${tenant.E}/portal-links`, { event_types, ...terms }, makerToken);
  const request = (method, path, body?) => tenant.request(method, tenant.E + path, body, link.token);
  return {
    ...link,
    request,
    read: async (path) => (await request("GET", path)).body,
    status: async (method, path, body?) => (await request(method, path, body)).status,
    save: (name, more = {}) =>
      request("POST", "/subscriptions", { name, url: `${receiver.url}/${name}`, event_types, ...more }),
  };
}
