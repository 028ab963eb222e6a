import { randomBytes } from "node:crypto";
import { syncEveryWrite } from "../stack/stores.ts";
import { eventType, retryDelaysSeconds, signingKey } from "../terms.ts";
import { apiAt } from "./api.ts";

/** The user that Convoy makes in an empty database. */
const firstUser = { username: "superuser@default.com", password: "default" };

async function createProject(origin) {
  const { data: session } = await apiAt(origin)("POST", "/ui/auth/login", firstUser);
  const call = apiAt(origin, `Bearer ${session.token.access_token}`);
  const { data: existing } = await call("GET", "/ui/organisations");
  const organisation =
    existing.content[0] ?? (await call("POST", "/ui/organisations", { name: "bench" })).data;
  const strategy = {
    type: "linear",
    duration: retryDelaysSeconds[0],
    retry_count: retryDelaysSeconds.length,
  };
  const { data } = await call("POST", `/ui/organisations/${organisation.uid}/projects`, {
    name: "bench",
    type: "outgoing",
    config: { strategy, ssl: { enforce_secure_endpoints: false } },
  });
  return `/api/v1/projects/${data.project.uid}`;
}

async function connect(origin, authorization) {
  const project = await createProject(origin);
  const call = apiAt(origin, authorization);

  async function addCustomer(owner_id, urls) {
    let endpoint_id;
    for (const [n, url] of urls.entries()) {
      const name = `${owner_id}-${n}`;
      const endpoint = { name, url, owner_id, secret: signingKey.toString() };
      endpoint_id = (await call("POST", `${project}/endpoints`, endpoint)).data.uid;
      await call("POST", `${project}/subscriptions`, { name, endpoint_id });
    }
    const [route, to] =
      urls.length === 1
        ? ["events", `"endpoint_id":"${endpoint_id}"`]
        : ["events/fanout", `"owner_id":"${owner_id}"`];
    return {
      path: `${project}/${route}`,
      body: (data) => `{${to},"event_type":"${eventType}","data":${data}}`,
    };
  }
  return { origin, authorization, addCustomer };
}

export const convoy = {
  name: "Convoy",
  variable: "BENCH_CONVOY",
  signature: "convoy",
  attemptsTable: "convoy.delivery_attempts",
  setups: {
    default: { redis: "--save 900 1 --save 300 10 --save 60 10000" },
    durable: { redis: syncEveryWrite },
  },

  async install({ program, db, redisPort, trustedRoot, newPort, run }) {
    const [PORT, AGENT_PORT] = [newPort(), newPort()];
    // A password in its settings is cheapest to check. A project's key is hashed 4,096 times a request.
    const admin = { username: "bench", password: randomBytes(24).toString("hex") };
    const env = {
      CONVOY_BASIC_AUTH_CONFIG: JSON.stringify([{ ...admin, role: { type: "instance_admin" } }]),
      CONVOY_ANALYTICS_ENABLED: false,
      CONVOY_DB_DSN: `${db.url}?sslmode=disable`,
      CONVOY_DB_MAX_OPEN_CONN: 20,
      CONVOY_REDIS_HOST: "127.0.0.1",
      CONVOY_REDIS_PORT: redisPort,
      CONVOY_JWT_SECRET: randomBytes(24).toString("hex"),
      CONVOY_JWT_REFRESH_SECRET: randomBytes(24).toString("hex"),
      CONVOY_DISPATCHER_SKIP_PING_VALIDATION: true,
      CONVOY_PORTAL_REALM_ENABLED: false,
      PORT,
      AGENT_PORT,
      SSL_CERT_FILE: trustedRoot,
    };
    await run([program, "migrate", "up"], env);
    const origin = `http://127.0.0.1:${PORT}`;
    return {
      parts: {
        API: { command: [program, "server"], env, health: `${origin}/healthz` },
        worker: { command: [program, "agent"], env, health: `http://127.0.0.1:${AGENT_PORT}/healthz` },
      },
      connect: () => connect(origin, `Basic ${btoa(`${admin.username}:${admin.password}`)}`),
    };
  },
};
