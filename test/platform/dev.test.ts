import { exec } from "node:child_process";
import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { findBinaries } from "@weave-outbox/local-postgres";
import { verify } from "@weave-outbox/receiver";
import { createClient } from "@weave-outbox/sdk";
import { describe, expect, onTestFinished, test } from "vitest";
import { createDatabase, eventually, runWeave, startReceiver, weaveBin } from "../harness/index.ts";
import { scratchFolder, shellIn, startDev } from "./dev-process.ts";

const weave = [process.execPath, weaveBin];
const run = promisify(exec);
const verified = "The first event was delivered and its signature verified";

async function newUser(env = {}) {
  const folder = scratchFolder();
  const receiver = await startReceiver();
  onTestFinished(async () => {
    await receiver.stop();
    rmSync(folder, { recursive: true });
  });
  return { folder, receiver, shell: shellIn(folder, env) };
}

function clientOf(dev, folder) {
  return createClient({
    baseUrl: dev.url,
    token: readFileSync(path.join(folder, ".weave/token"), "utf8").trim(),
    tenant: "default",
    project: "default",
    environment: "default",
  });
}

describe.for([
  { database: "PostgreSQL", env: {} },
  { database: "PGlite", env: { WEAVE_POSTGRES_BIN: "/nonexistent" } },
])("weave dev on $database", ({ database, env }) => {
  // The other tests may be using a container or a given server, on a machine with no binaries.
  test.skipIf(database === "PostgreSQL" && !findBinaries())(
    "delivers, suggests commands that work, survives SIGKILL, stops cleanly, and keeps its database's URL",
    { timeout: 150_000 },
    async () => {
      const { folder, receiver, shell } = await newUser(env);
      const serverIsGone = () => !existsSync(path.join(folder, ".weave/postgres/cluster/postmaster.pid"));
      const first = await startDev(weave, shell);
      expect(first.output()).toContain(`Database  ${database}`);
      expect(first.output()).toContain(verified);
      expect(statSync(path.join(folder, ".weave/master-key")).mode & 0o777).toBe(0o600);

      const save = first.suggested("subscriptions save").replace("http://127.0.0.1:3000", receiver.url);
      const { secret } = JSON.parse((await run(`${save} --output json`, shell)).stdout);
      await run(first.suggested("events emit"), shell);
      expect(verify((await receiver.received(1))[0], { secret }).data).toEqual({ id: "in_1" });
      await eventually(async () => {
        const { stdout } = await run(first.suggested("deliveries list"), shell);
        expect(stdout.match(/delivered/g)).toHaveLength(2);
      });

      expect(await runWeave(["dev"], shell)).toMatchObject({
        status: 2,
        stderr: expect.stringContaining("Another weave dev is using"),
      });

      first.child.kill("SIGKILL");
      await eventually(serverIsGone);
      const second = await startDev(weave, shell);
      expect(second.output()).toContain(verified);
      const client = clientOf(second, folder);
      await Promise.all(Array.from({ length: 40 }, (_, n) => client.emitEvent({ type: "again", data: n })));
      const later = (await receiver.received(41)).slice(1).map((request) => verify(request, { secret }).data);
      expect(new Set(later).size).toBe(40);

      second.interrupt();
      second.child.kill("SIGTERM");
      expect(await second.closed).toBe(0);
      expect(serverIsGone()).toBe(true);
      expect(second.output()).not.toContain('"level"');

      const databaseUrl = () => readFileSync(path.join(folder, ".weave/database-url"), "utf8");
      const before = databaseUrl();
      const third = await startDev(weave, shell);
      expect(databaseUrl()).toBe(before);
      third.interrupt();
      await third.closed;
    },
  );
});

test("weave dev takes a given database and secret grants, but no setting that reaches further", async () => {
  const db = await createDatabase({ migrated: false });
  onTestFinished(() => db.drop());
  const secret = "0123456789abcdef-dev";
  const locator = "WEAVE_CONNECTION_SECRET_DEV";
  const { folder, receiver, shell } = await newUser({
    WEAVE_DATABASE_URL: "not even a URL",
    WEAVE_SCHEDULER_DATABASE_URL: "not even a URL",
    WEAVE_HOST: "not even an address",
    WEAVE_URL_PRIVATE_NETWORKS: "not even JSON",
    WEAVE_SECRET_GRANTS: JSON.stringify([
      { scope: "default/default/default", handle: "key", provider: "env", locator },
    ]),
    [locator]: secret,
  });
  const dev = await startDev(weave, shell, ["--database-url", db.url]);
  expect(dev.output()).not.toContain(new URL(db.url).password);
  expect(await db.sql("select type from weave.events")).toEqual([{ type: "weave.test" }]);

  const client = clientOf(dev, folder);
  const connection = await client.createConnection({
    name: "reviewed",
    connector_version_id: (await client.readConnectorDescriptor("weave-http")).published_version_id,
    config: { baseUrl: receiver.url, auth: "bearer" },
    secretRef: { token: "key" },
    allowed_destinations: [receiver.url],
  });
  const subscription = { name: "reviewed", path: "/hook", event_types: ["*"] };
  await client.saveSubscription({ ...subscription, connection_revision_id: connection.id });
  const { id } = await client.emitEvent({ type: "thing.happened", data: {} });
  expect(verify((await receiver.received(1))[0], { secret, format: "weave" }).id).toBe(id);
});

test("weave dev names the flag that it cannot use", async () => {
  const { receiver, shell } = await newUser();
  for (const flags of [
    ["--port", "http"],
    ["--port", `${receiver.port}`],
    ["--database-url", "mysql://db"],
    ["--data-dir", weaveBin],
  ]) {
    const stderr = expect.stringContaining(flags[0]);
    expect(await runWeave(["dev", ...flags], shell)).toMatchObject({ status: 2, stderr });
  }
});
