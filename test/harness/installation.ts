import { randomBytes } from "node:crypto";
import { fileURLToPath } from "node:url";
import { bootstrap } from "@weave-outbox/store";
import { clientOf, handle } from "./api-client.ts";
import { createDatabase } from "./database.ts";
import { startWeave } from "./processes.ts";

export const handleSecret = "0123456789abcdef-receiver-secret";

const application = [process.execPath, fileURLToPath(new URL("application.js", import.meta.url))];

/** Leases that run out in two seconds. */
export const shortLeases = {
  WEAVE_DISPATCH_POLL_MS: "100",
  WEAVE_DISPATCH_LEASE_MS: "2000",
  WEAVE_DISPATCH_ATTEMPT_MS: "1900",
  WEAVE_DISPATCH_CREDENTIAL_MS: "400",
  WEAVE_DISPATCH_HTTP_MS: "1500",
};

/**
 * A database, an API process and, unless told otherwise, a dispatcher process. It is also a client of
 * `default/default/default`; `newTenant()` gives a test one of its own. Each has the handle granted.
 */
export async function startInstallation({
  env = {},
  dispatcher = true,
  secretGrants = [],
  serverUrl = undefined,
} = {}) {
  const db = await createDatabase({ serverUrl });
  const tenants = ["default", ...Array.from({ length: 60 }, (_, n) => `tenant-${n}`)];
  const grants = [{ handle, provider: "env", locator: "WEAVE_CONNECTION_SECRET_TEST" }, ...secretGrants];
  const settings = {
    WEAVE_DATABASE_URL: db.url,
    WEAVE_MASTER_KEY: randomBytes(32).toString("base64"),
    WEAVE_HTTP_PRIVATE_NETWORKS: '["127.0.0.0/8", "::1/128"]',
    WEAVE_URL_PRIVATE_NETWORKS: '["127.0.0.0/8", "::1/128"]',
    WEAVE_CONNECTION_SECRET_TEST: handleSecret,
    WEAVE_SECRET_GRANTS: JSON.stringify(
      tenants.flatMap((tenant) => grants.map((grant) => ({ scope: `${tenant}/default/default`, ...grant }))),
    ),
    ...env,
  };
  const processes = [];
  async function start(command, more = {}, embedded = process.env.WEAVE_TEST_DISPATCHER === "embedded") {
    const launcher = command === "dispatcher" && embedded ? application : undefined;
    const started = await startWeave(command, { ...settings, ...more }, { launcher });
    processes.push(started);
    return started;
  }
  const [api, firstDispatcher] = await Promise.all([start("api"), dispatcher && start("dispatcher")]);
  async function newTenant() {
    const tenant = tenants.shift();
    const ids = await bootstrap(db.url, { tenant, project: "default", environment: "default" });
    return { ...clientOf(api, db, ids), scope: `${tenant}/default/default` };
  }
  return {
    ...(await newTenant()),
    db,
    api,
    url: api.url,
    dispatcher: firstDispatcher,
    settings,
    newTenant,
    startDispatcher: (more = {}) => start("dispatcher", more),
    /** A dispatcher that is the library, in an application's process. */
    startEmbeddedDispatcher: (more = {}) => start("dispatcher", more, true),
    startApi: (more = {}) => start("api", more),
    async stop() {
      await Promise.all(processes.map((started) => started.kill()));
      await db.drop();
    },
  };
}
