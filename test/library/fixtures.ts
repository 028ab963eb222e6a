import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { migrate, startWeave } from "@weave-outbox/server";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { createDatabase } from "../harness/index.ts";

export const scope = "acme/shop/live";
export const scopePath = "/api/v1/tenants/acme/projects/shop/environments/live";

/** One database for a test file, with the one login that owns it, as the simplest application has. */
export function sharedDatabase() {
  const masterKey = randomBytes(32).toString("base64");
  const shared = {
    options: (more = {}) => ({
      databaseUrl: shared.url,
      masterKey,
      scope,
      urlPrivateNetworks: ["127.0.0.0/8"],
      logLevel: "silent",
      ...more,
    }),
    /** Stops with the test. */
    async start(more = {}) {
      const weave = await startWeave(shared.options(more));
      onTestFinished(() => weave.stop());
      return weave;
    },
  };
  beforeAll(async () => {
    Object.assign(shared, await createDatabase({ migrated: false }));
    await migrate({ databaseUrl: shared.url, scope });
  });
  afterAll(() => shared.drop());
  return shared;
}

/** The origin of a server that stops with the test. */
export async function serve(listener) {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

export async function tokenWith(client, role) {
  const { id: principal_id } = await client.createPrincipal({ name: role });
  await client.createGrant({ principal_id, role });
  return (await client.createToken({ principal_id })).token;
}

/** A console-like logger that keeps what it is told. */
export function keepingLogger() {
  const lines = [];
  const methods = ["debug", "info", "warn", "error"].map((level) => [
    level,
    (...parts) => lines.push([level, ...parts]),
  ]);
  return { lines, ...Object.fromEntries(methods) };
}
