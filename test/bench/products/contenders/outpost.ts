import { randomBytes } from "node:crypto";
import path from "node:path";
import { syncEveryWrite } from "../stack/stores.ts";
import { eventType, retryDelaysSeconds, secret, timeoutSeconds } from "../terms.ts";
import { apiAt } from "./api.ts";

export const outpost = {
  name: "Outpost",
  variable: "BENCH_OUTPOST",
  signature: "standard",
  attemptsTable: "attempts",
  setups: {
    default: { redis: "--save 20 1", rabbitMq: true },
    durable: { redis: syncEveryWrite, rabbitMq: true },
  },

  async install({ program, db, redisPort, rabbitMqPort, trustedRoot, newPort, run }) {
    const token = randomBytes(24).toString("hex");
    const env = {
      DISABLE_TELEMETRY: true,
      POSTGRES_URL: `${db.url}?sslmode=disable`,
      REDIS_PORT: redisPort,
      RABBITMQ_SERVER_URL: `amqp://guest:guest@127.0.0.1:${rabbitMqPort}`,
      API_KEY: token,
      API_JWT_SECRET: randomBytes(24).toString("hex"),
      AES_ENCRYPTION_SECRET: randomBytes(16).toString("hex"),
      TOPICS: eventType,
      DESTINATIONS_WEBHOOK_MODE: "standard",
      RETRY_SCHEDULE: retryDelaysSeconds.join(),
      DELIVERY_TIMEOUT_SECONDS: timeoutSeconds,
      LOG_LEVEL: "error",
      DELIVERY_MAX_CONCURRENCY: 256,
      LOG_MAX_CONCURRENCY: 1_000,
      // A retry reads its event from the log, so it cannot go before the batch is written.
      LOG_BATCH_THRESHOLD_SECONDS: 1,
      SSL_CERT_FILE: trustedRoot,
    };
    await run([program, "migrate", "apply", "--yes"], env);
    const service = (SERVICE, API_PORT) => ({
      command: [path.join(path.dirname(program), "outpost-server")],
      env: { ...env, SERVICE, API_PORT },
      health: `http://127.0.0.1:${API_PORT}/healthz`,
    });
    const port = newPort();
    const origin = `http://127.0.0.1:${port}`;
    const authorization = `Bearer ${token}`;
    const call = apiAt(origin, authorization);

    async function addCustomer(name, urls) {
      await call("PUT", `/api/v1/tenants/${name}`, {});
      for (const url of urls) {
        const destination = { type: "webhook", topics: ["*"], config: { url }, credentials: { secret } };
        await call("POST", `/api/v1/tenants/${name}/destinations`, destination);
      }
      return {
        path: "/api/v1/publish",
        body: (data) =>
          `{"tenant_id":"${name}","topic":"${eventType}","eligible_for_retry":true,"data":${data}}`,
      };
    }
    return {
      parts: {
        API: service("api", port),
        worker: {
          ...service("delivery", newPort()),
          tunings: { hanging: { DELIVERY_MAX_CONCURRENCY: 10_000 } },
        },
        "log writer": service("log", newPort()),
      },
      connect: () => ({ origin, authorization, addCustomer }),
    };
  },
};
