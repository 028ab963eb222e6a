import { randomBytes } from "node:crypto";
import { weaveBin } from "../../../harness/index.ts";
import { eventType, retryDelaysSeconds, secret, timeoutSeconds } from "../terms.ts";
import { apiAt } from "./api.ts";

export const weave = {
  name: "Weave",
  program: weaveBin,
  signature: "standard",
  attemptsTable: "weave.attempts",
  setups: { default: {} },

  async install({ db, trustedRoot, newPort, run }) {
    const command = (...args) => [process.execPath, weaveBin, ...args];
    const env = {
      WEAVE_DATABASE_URL: db.url,
      WEAVE_MASTER_KEY: randomBytes(32).toString("base64"),
      WEAVE_URL_PRIVATE_NETWORKS: '["127.0.0.0/8"]',
      NODE_EXTRA_CA_CERTS: trustedRoot,
    };
    await run(command("migrate"), env);
    const { tenant_id, token } = JSON.parse(await run(command("bootstrap", "--output", "json"), env));
    const port = newPort();
    const origin = `http://127.0.0.1:${port}`;
    const authorization = `Bearer ${token}`;
    const call = apiAt(origin, authorization);
    const daemon = (name, WEAVE_METRICS_PORT) => ({
      command: command(name),
      env: { ...env, WEAVE_PORT: port, WEAVE_METRICS_PORT },
      health: `http://127.0.0.1:${WEAVE_METRICS_PORT}/health/ready`,
    });

    async function addCustomer(name, urls) {
      const projects = `/api/v1/tenants/${tenant_id}/projects`;
      const environments = `${projects}/${(await call("POST", projects, { name })).id}/environments`;
      const environment = `${environments}/${(await call("POST", environments, { name: "live" })).id}`;
      for (const [n, url] of urls.entries()) {
        await call("POST", `${environment}/subscriptions`, {
          name: `endpoint-${n}`,
          url,
          secret,
          event_types: ["*"],
          // The default kind of policy. A fixed schedule would also give up keeping connections open.
          retry: { initial_seconds: retryDelaysSeconds[0], factor: 1 },
          timeout_seconds: timeoutSeconds,
        });
      }
      return { path: `${environment}/events`, body: (data) => `{"type":"${eventType}","data":${data}}` };
    }
    return {
      parts: { API: daemon("api", newPort()), worker: daemon("dispatcher", newPort()) },
      connect: () => ({ origin, authorization, addCustomer }),
    };
  },
};
