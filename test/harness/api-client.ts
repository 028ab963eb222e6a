import { httpConnector } from "@weave-outbox/core";
import { eventually } from "./eventually.ts";

export const handle = "receiver-key";

let names = 0;

/** The API of one environment, as one token sees it. */
export function clientOf(api, db, ids) {
  const T = `/api/v1/tenants/${ids.tenant_id}`;
  const P = `${T}/projects/${ids.project_id}`;
  const E = `${P}/environments/${ids.environment_id}`;

  /** A body that is a string or bytes goes as it is. A null token sends none. */
  async function request(method, path, body?, token = ids.token) {
    const response = await fetch(api.url + path, {
      method,
      headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
      body: typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body),
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, text, body: JSON.parse(text) };
  }

  /** The body of a request that must succeed. */
  async function ok(method, path, body?, token?) {
    const response = await request(method, path, body, token);
    if (response.status >= 300) throw new Error(`${method} ${path}: ${response.text}`);
    return response.body;
  }

  const connect = (receiver, overrides = {}) =>
    ok("POST", `${E}/connections`, {
      name: `connection-${++names}`,
      connector_version_id: httpConnector.published_version_id,
      config: { baseUrl: receiver.url, auth: "bearer" },
      secretRef: { token: handle },
      allowed_destinations: [receiver.url],
      ...overrides,
    });

  const deliveries = async (query = {}) =>
    (await ok("GET", `${E}/deliveries?${new URLSearchParams({ limit: 100, ...query })}`)).items;

  return {
    ...ids,
    T,
    P,
    E,
    request,
    ok,
    connect,
    deliveries,
    /** The same client with other ids, or another token. */
    at: (others) => clientOf(api, db, { ...ids, ...others }),
    attempts: async (delivery) => (await ok("GET", `${E}/deliveries/${delivery.id}/attempts`)).items,

    /** A connection, unless one is given, and a subscription on it. */
    async subscribe(receiver, overrides = {}, token?) {
      const connection_revision_id = overrides.connection_revision_id ?? (await connect(receiver)).id;
      const defaults = {
        name: `subscription-${++names}`,
        signing_slot: "token",
        path: "/hook",
        event_types: ["*"],
      };
      return ok("POST", `${E}/subscriptions`, { ...defaults, connection_revision_id, ...overrides }, token);
    },

    subscribeByUrl: (receiver, overrides = {}) =>
      ok("POST", `${E}/subscriptions`, {
        name: `subscription-${++names}`,
        url: `${receiver.url}/hook`,
        event_types: ["*"],
        ...overrides,
      }),

    emit: (type = "thing.happened", data = {}, more = {}) =>
      ok("POST", `${E}/events`, { type, data, ...more }),

    /** Commits events with data `{"n": 1}` and so on, in one transaction. */
    emitMany: (count, type = "thing.happened") =>
      db.sql("select count(weave.emit($1, $2, json_build_object('n', n))) from generate_series(1, $3) n", [
        ids.environment_id,
        type,
        count,
      ]),

    /** Waits until exactly this many deliveries match, and answers them. */
    until: (query, count = 1) =>
      eventually(async () => {
        const found = await deliveries(query);
        if (found.length === count) return found;
        throw new Error(
          `Wanted ${count} of ${JSON.stringify(query)}, and there are ${JSON.stringify(await deliveries())}`,
        );
      }),

    /** A principal with a token, and grants given as roles or as whole requests. */
    async member(grants, home = {}) {
      const { id } = await ok("POST", `${T}/principals`, { name: `member-${++names}`, scope: home });
      const given = [];
      for (const grant of grants) {
        given.push(
          await ok("POST", `${T}/grants`, {
            principal_id: id,
            scope: home,
            ...(grant.role ? grant : { role: grant }),
          }),
        );
      }
      return { id, grants: given, token: (await ok("POST", `${T}/tokens`, { principal_id: id })).token };
    },
  };
}
