import { randomBytes } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { mkdir, mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { bootstrap } from "@weave-outbox/store";
import pg from "pg";
import { clientOf, createDatabase, eventually, runOnce } from "../harness/index.ts";
import { startProxy } from "../harness/proxy.ts";
import { startFailingCluster } from "./cluster.ts";
import { startCredentials } from "./credentials.ts";
import { diceFor } from "./dice.ts";
import { openLedger } from "./ledger.ts";
import { startReceivers } from "./receivers.ts";
import { startReplica } from "./replica.ts";
import { secretFile } from "./secret-files.ts";

export const leaseMs = 3_000;
const fileHandles = ["shared-file", "guarded-file"];
const random = (encoding) => randomBytes(32).toString(encoding);

/** Two APIs, three dispatchers, PostgreSQL and the receivers. `onStop` is given each thing to undo. */
export async function startSystem(seed, onStop) {
  const folder = await mkdtemp(path.join(tmpdir(), "weave-faults-"));
  const removeFolder = () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  process.on("exit", removeFolder);
  onStop(removeFolder);
  const cluster = await startFailingCluster(folder);
  onStop(cluster.stop);
  const proxy = await startProxy(cluster.address);
  onStop(proxy.stop);
  const { url, adminUrl } = await createDatabase({ serverUrl: proxy.route(cluster.url()) });
  await runOnce(url, readFileSync(new URL("./witness.sql", import.meta.url), "utf8"));
  const pool = new pg.Pool({ connectionString: url, max: 4 }).on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));
  onStop(() => pool.end());
  const ids = await bootstrap(url, { tenant: "default", project: "default", environment: "default" });

  const secrets = {
    "API token": ids.token,
    "database password": new URL(url).password,
    "master key": random("base64"),
    "connection secret": random("hex"),
    "signing secret": `whsec_${random("base64")}`,
    "custom header": random("hex"),
    "receiver response": random("hex"),
  };
  const secretRoot = path.join(folder, "secrets");
  await mkdir(secretRoot);
  const grants = [
    { handle: "variable", provider: "env", locator: "WEAVE_CONNECTION_SECRET_FAULTS" },
    ...fileHandles.map((handle) => ({ handle, provider: "file", locator: handle })),
  ];
  const settings = {
    WEAVE_DATABASE_URL: url,
    WEAVE_MASTER_KEY: secrets["master key"],
    WEAVE_CONNECTION_SECRET_FAULTS: secrets["connection secret"],
    WEAVE_SECRET_ROOT: secretRoot,
    WEAVE_SECRET_GRANTS: JSON.stringify(
      grants.map((grant) => ({ scope: "default/default/default", ...grant })),
    ),
    WEAVE_HTTP_PRIVATE_NETWORKS: '["127.0.0.1/32"]',
    WEAVE_URL_PRIVATE_NETWORKS: '["127.0.0.1/32"]',
    WEAVE_MAX_ACTIVE_SUBSCRIPTIONS: "1000",
    WEAVE_DISPATCH_POLL_MS: "250",
    WEAVE_DISPATCH_LEASE_MS: `${leaseMs}`,
    WEAVE_DISPATCH_ATTEMPT_MS: "2900",
    WEAVE_DISPATCH_CREDENTIAL_MS: "1300",
    WEAVE_DISPATCH_HTTP_MS: "1500",
  };

  const evidence = { logs: [], metrics: [], errorBodies: [], crashes: [], unready: [] };
  const ledger = openLedger(folder);
  const receivers = await startReceivers(ledger, diceFor(seed, "receivers"), secrets["receiver response"]);
  onStop(receivers.stop);
  const credentials = await startCredentials(onStop);
  const replicas = await Promise.all(
    ["api", "api", "dispatcher", "dispatcher", "dispatcher"].map(async (command) => {
      const replica = await startReplica(command, settings, cluster, evidence);
      onStop(replica.stop);
      return replica;
    }),
  );
  const apis = replicas.slice(0, 2);
  const client = clientOf(apis[0], null, ids);
  const connections = {};
  for (const { handle } of grants) {
    connections[handle] = (await client.connect(receivers, { secretRef: { token: handle } })).id;
  }
  let calls = 0;
  const shunnedUntil = new Map();

  /** One request, balanced over the APIs that have answered lately. Status 0 is no answer. */
  async function call(method, route, body?) {
    const answering = apis.filter((api) => (shunnedUntil.get(api) ?? 0) < performance.now());
    const api = answering[++calls % answering.length] ?? apis[calls % apis.length];
    const startedAt = performance.now();
    try {
      const response = await fetch(api.url + client.E + route, {
        method,
        headers: { authorization: `Bearer ${ids.token}` },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(4_000),
      });
      const text = await response.text();
      if (!response.ok) evidence.errorBodies.push(text);
      return { status: response.status, body: JSON.parse(text) };
    } catch {
      shunnedUntil.set(api, performance.now() + 5 * (performance.now() - startedAt));
      return { status: 0 };
    }
  }

  return {
    url,
    adminUrl,
    cluster,
    pool,
    client,
    connections,
    secrets,
    credentials,
    evidence,
    ledger,
    receivers,
    replicas,
    apis,
    dispatchers: replicas.slice(2),
    whileHanging: Object.fromEntries(
      fileHandles.map((handle) => [handle, secretFile(secretRoot, handle, secrets["connection secret"])]),
    ),
    call,

    /** Repeats a request through the faults until it succeeds, and answers its body. */
    insist: (method, route, body?) =>
      eventually(
        async () => {
          const answer = await call(method, route, body);
          if (answer.status >= 200 && answer.status < 300) return answer.body;
          throw new Error(`${method} ${route}: ${JSON.stringify(answer)}`);
        },
        { timeoutMs: 120_000, intervalMs: 100 },
      ),
  };
}
