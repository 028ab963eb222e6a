// Returns what Svix 1.100.0 returns to an import. real-server.test.ts holds it to that.
import { randomBytes } from "node:crypto";
import { startReceiver } from "../harness/receiver.ts";

const token = "token-of-the-stand-in";
const notFound = [404, { code: "not_found", detail: "Entity not found" }];
const newId = (prefix) => `${prefix}_${randomBytes(14).toString("hex").slice(1)}`;
const isSensitive = (name) => /^(authorization|x-api-key|x-auth-token)$/i.test(name);

function shownKey(secret = `whsec_${randomBytes(24).toString("base64")}`) {
  if (!secret.startsWith("whsk_")) return secret;
  return `whpk_${Buffer.from(secret.slice(5), "base64").subarray(32).toString("base64")}`;
}

/** Its pages are short, so that a few records take several. */
export async function startStandIn() {
  const [eventTypes, apps] = [[], []];
  const named = (records, name) => records.find(({ shown }) => shown.id === name || shown.uid === name);
  const times = () => ({ createdAt: new Date().toISOString(), updatedAt: new Date().toISOString() });

  function page(items, query) {
    const keyOf = (item) => item && (item.id ?? item.name);
    const start = items.findIndex((item) => keyOf(item) === query.get("iterator")) + 1;
    const data = items.slice(start, start + 2);
    const previous = data.length > 0 && { prevIterator: `-${keyOf(data[0])}` };
    return [
      200,
      { data, iterator: keyOf(data.at(-1)) ?? null, ...previous, done: start + 2 >= items.length },
    ];
  }

  function onEventTypes(query, body) {
    if (body) {
      const defaults = { archived: false, deprecated: false, schemas: null, featureFlag: null };
      eventTypes.push({ ...defaults, ...body, ...times() });
      return [201, eventTypes.at(-1)];
    }
    const listed = eventTypes
      .filter(({ archived }) => !archived || query.get("include_archived") === "true")
      .map((type) => (query.get("with_content") === "true" ? type : { ...type, schemas: null }));
    return page(
      listed.sort((a, b) => a.name.localeCompare(b.name)),
      query,
    );
  }

  function onApps(query, body) {
    if (!body)
      return page(
        apps.map(({ shown }) => shown),
        query,
      );
    const limit = body.throttleRate && { rateLimit: body.throttleRate };
    const shown = { throttleRate: null, metadata: {}, ...body, ...limit, id: newId("app"), ...times() };
    apps.push({ shown, endpoints: [] });
    return [201, shown];
  }

  function onEndpoints({ endpoints }, query, body) {
    if (!body)
      return page(
        endpoints.map(({ shown }) => shown),
        query,
      );
    const { secret, throttleRate = null, eventTypes = null, ...given } = body;
    const defaults = {
      description: "",
      uid: null,
      version: 1,
      disabled: false,
      channels: null,
      metadata: {},
    };
    const aliased = { throttleRate, rateLimit: throttleRate, eventTypes, filterTypes: eventTypes };
    const shown = { ...defaults, ...given, ...aliased, id: newId("ep"), ...times() };
    endpoints.unshift({ shown, key: shownKey(secret), headers: {} });
    return [201, shown];
  }

  function onEndpoint(endpoint, part, body) {
    if (part === "secret") return [200, { key: endpoint.key }];
    if (part !== "headers") return [200, Object.assign(endpoint.shown, body)];
    Object.assign(endpoint, body);
    const open = Object.entries(endpoint.headers).filter(([name]) => !isSensitive(name));
    return [
      200,
      { headers: Object.fromEntries(open), sensitive: Object.keys(endpoint.headers).filter(isSensitive) },
    ];
  }

  function respond({ url, headers, text }) {
    if (headers.authorization !== `Bearer ${token}`)
      return [401, { code: "authentication_failed", detail: "Invalid token" }];
    const { pathname, searchParams: query } = new URL(url, "http://stand-in");
    const [, kind, appName, endpointName, part] =
      pathname.match(/^\/api\/v1\/(app|event-type)(?:\/([^/]+)\/endpoint(?:\/([^/]+)(?:\/(\w+))?)?)?$/) ?? [];
    const body = text && JSON.parse(text);
    if (!kind) return notFound;
    if (!appName) return (kind === "app" ? onApps : onEventTypes)(query, body);
    const app = named(apps, appName);
    if (!app) return notFound;
    if (!endpointName) return onEndpoints(app, query, body);
    const endpoint = named(app.endpoints, endpointName);
    return endpoint ? onEndpoint(endpoint, part, body) : notFound;
  }

  const server = await startReceiver((request, response) => {
    const [status, body] = respond(request);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  return Object.assign(server, { token });
}
