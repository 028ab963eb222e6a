import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { httpConnector } from "@weave-outbox/core";
import { Keyring } from "@weave-outbox/runtime";
import { eventually, handleSecret, runOnce, startInstallation } from "../harness/index.ts";
import { startPrivateServer } from "../harness/server.ts";
import { now } from "./figures.ts";

export function forkScript(name, env) {
  const child = fork(new URL(name, import.meta.url), {
    env: { ...process.env, SECRET: handleSecret, ...env },
  });
  child.on("exit", (status) => {
    if (status) throw new Error(`${name} failed`);
  });
  return child;
}

/** Runs `work` with a durable PostgreSQL at its default settings and a verifying receiver. */
export async function withRig(work) {
  const server = await startPrivateServer({ durable: true });
  const child = forkScript("./receiver-process.ts", {});
  const [port] = await once(child, "message");
  const receiver = {
    url: `http://127.0.0.1:${port}`,
    /** Starts a count. `done` resolves once that many distinct events have arrived. */
    async expect(count) {
      child.send(count);
      await once(child, "message");
      return { done: once(child, "message").then(([tally]) => tally) };
    },
  };
  async function withWeave(use) {
    const weave = await startInstallation({ dispatcher: false, serverUrl: server.url });
    return await use(weave).finally(() => weave.stop());
  }
  try {
    await work({ serverUrl: server.url, receiver, withWeave });
  } finally {
    child.disconnect();
    await server.stop();
  }
}

/** Gives the planner its statistics and puts the seeding's writes behind us. */
export function settleDatabase(db) {
  return runOnce(db.adminUrl, "analyze", "checkpoint");
}

/** Deliveries a second, from the first one's arrival until the last one's result is in the database. */
export async function drainRate({ done }, isRecorded) {
  const { firstAt, expected, requests, bodyBytes } = await done;
  await eventually(isRecorded, { intervalMs: 10, timeoutMs: 120_000 });
  return { rate: (1000 * expected) / (now() - firstAt), duplicates: requests - expected, bodyBytes };
}

export function nothingQueued(db, tenantId) {
  return async () =>
    (await db.sql("select from weave.queue where tenant_id = $1 limit 1", [tenantId])).length === 0;
}

/** Makes customers, each a project with one environment and one subscription by URL, faster than the API would. */
export async function seedCustomers(weave, tenant_id, count, url) {
  const keyring = new Keyring([Buffer.from(weave.settings.WEAVE_MASTER_KEY, "base64")]);
  const customers = Array.from({ length: count }, () => {
    const [project_id, environment_id, destination_id, connection_id] = Array.from({ length: 4 }, () =>
      randomUUID(),
    );
    const binding = {
      tenantId: tenant_id,
      environmentId: environment_id,
      destinationId: destination_id,
      purpose: "signing",
    };
    const { keyId: key_id, ciphertext } = keyring.seal(handleSecret, binding);
    return { tenant_id, project_id, environment_id, destination_id, connection_id, key_id, ciphertext };
  });
  const { origin, pathname } = new URL(url);
  for (const statement of [
    "projects (tenant_id, id, name) select tenant_id, project_id, project_id::text",
    "environments (tenant_id, project_id, id, name) select tenant_id, project_id, environment_id, 'live'",
    "destinations (tenant_id, project_id, environment_id, id, name) select tenant_id, project_id, environment_id, destination_id, 'hook'",
    `stored_secrets (tenant_id, environment_id, destination_id, purpose, key_id, ciphertext)
     select tenant_id, environment_id, destination_id, 'signing', key_id, ciphertext`,
    `connections (tenant_id, project_id, environment_id, id, name, revision, kind, connector_version_id, base_url, auth,
                  allowed_destinations, principal_id)
     select tenant_id, project_id, environment_id, connection_id, 'hook', 1, 'url', '${httpConnector.published_version_id}',
            '${origin}', 'none', array['${origin}'], environment_id`,
    `subscriptions (tenant_id, project_id, environment_id, destination_id, connection_id, principal_id, name, revision, url,
                    path, event_types, format, retry)
     select tenant_id, project_id, environment_id, destination_id, connection_id, environment_id, 'hook', 1, '${url}',
            '${pathname}', '{*}', 'weave', '{"delays_seconds": [5, 30]}'`,
  ]) {
    await weave.db.sql(
      `insert into weave.${statement}
       from json_to_recordset($1) as customer (
         tenant_id uuid, project_id uuid, environment_id uuid, destination_id uuid, connection_id uuid, key_id text, ciphertext text
       )`,
      [JSON.stringify(customers)],
    );
    await weave.db.sql(`analyze weave.${statement.split(" ")[0]}`);
  }
  return customers;
}

/** Commits `each` events for every one of these environments, interleaved as real traffic would be. */
export async function seedEvents(db, scopes, each) {
  const total = scopes.length * each;
  for (let start = 0; start < total; start += 10_000) {
    const chunk = Array.from({ length: Math.min(10_000, total - start) }, (_, n) => ({
      ...scopes[(start + n) % scopes.length],
      n: start + n,
    }));
    await db.sql("select count(*) from weave.append_events($1, $2, $3, $4, $5)", [
      scopes[0].tenant_id,
      chunk.map(({ project_id }) => project_id),
      chunk.map(({ environment_id }) => environment_id),
      chunk.map(() => "order.paid"),
      chunk.map(({ n }) => `{"n":${n}}`),
    ]);
  }
}

/** Seeds a backlog, starts a dispatcher at its default settings, and measures the drain. */
export async function drainBacklog(weave, receiver, scopes, each) {
  await seedEvents(weave.db, scopes, each);
  await settleDatabase(weave.db);
  const count = await receiver.expect(scopes.length * each);
  const dispatcher = await weave.startDispatcher();
  return { ...(await drainRate(count, nothingQueued(weave.db, scopes[0].tenant_id))), dispatcher };
}
