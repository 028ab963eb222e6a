import { randomBytes } from "node:crypto";
import { syncEveryWrite } from "../stack/stores.ts";
import { eventType, retryDelaysSeconds, secret, timeoutSeconds } from "../terms.ts";
import { apiAt } from "./api.ts";

export const svix = {
  name: "Svix",
  variable: "BENCH_SVIX",
  signature: "standard",
  attemptsTable: "messageattempt",
  setups: {
    default: { redis: "--save 60 500 --appendonly yes --appendfsync everysec" },
    durable: { redis: syncEveryWrite },
  },

  async install({ program, db, redisPort, trustedRoot, newPort, run }) {
    const env = {
      SVIX_DB_DSN: db.url,
      SVIX_DB_POOL_MAX_SIZE: 20,
      SVIX_REDIS_DSN: `redis://127.0.0.1:${redisPort}`,
      SVIX_JWT_SECRET: randomBytes(24).toString("hex"),
      SVIX_MAIN_SECRET: randomBytes(24).toString("hex"),
      SVIX_ENVIRONMENT: "prod",
      SVIX_WHITELIST_SUBNETS: "[127.0.0.1/32]",
      SVIX_WHITELABEL_HEADERS: true,
      SVIX_RETRY_SCHEDULE: JSON.stringify(retryDelaysSeconds),
      SVIX_WORKER_REQUEST_TIMEOUT: timeoutSeconds,
      RUST_LOG: "error",
      SSL_CERT_FILE: trustedRoot,
    };
    await run([program, "migrate"], env);
    const [token] = /eyJ\S+/.exec(await run([program, "jwt", "generate"], env));
    const address = `127.0.0.1:${newPort()}`;
    const origin = `http://${address}`;
    const authorization = `Bearer ${token}`;
    const call = apiAt(origin, authorization);

    async function addCustomer(name, urls) {
      const app = `/api/v1/app/${(await call("POST", "/api/v1/app", { name })).id}`;
      for (const url of urls) await call("POST", `${app}/endpoint`, { url, secret });
      return {
        path: `${app}/msg?with_content=false`,
        body: (data) => `{"eventType":"${eventType}","payload":${data}}`,
      };
    }
    return {
      parts: {
        API: {
          command: [program],
          env: { ...env, SVIX_LISTEN_ADDRESS: address, SVIX_WORKER_ENABLED: false },
          health: `${origin}/api/v1/health/ping`,
        },
        worker: {
          command: [program],
          env: { ...env, SVIX_LISTEN_ADDRESS: `127.0.0.1:${newPort()}`, SVIX_API_ENABLED: false },
          tunings: { hanging: { SVIX_WORKER_MAX_TASKS: 0 } },
        },
      },
      connect: () => ({ origin, authorization, addCustomer }),
    };
  },
};
