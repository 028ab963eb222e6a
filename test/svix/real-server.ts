import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { createDatabase } from "../harness/database.ts";
import { eventually } from "../harness/eventually.ts";
import { startReceiver } from "../harness/receiver.ts";

export const svixServerPath = process.env.WEAVE_TEST_SVIX_SERVER;

/** A Svix server on loopback with a database of its own. Of private addresses, it may reach only loopback. */
export async function startSvix() {
  const db = await createDatabase({ migrated: false });
  const placeholder = await startReceiver();
  await placeholder.stop();
  const { origin: url, host } = new URL(placeholder.url);
  // An empty folder and a bare environment, so that no configuration or telemetry setting reaches it.
  const options = {
    cwd: mkdtempSync(join(tmpdir(), "weave-svix-")),
    env: {
      SVIX_LISTEN_ADDRESS: host,
      SVIX_DB_DSN: db.url,
      SVIX_DB_POOL_MAX_SIZE: "10",
      SVIX_QUEUE_TYPE: "memory",
      SVIX_CACHE_TYPE: "none",
      SVIX_JWT_SECRET: randomBytes(24).toString("hex"),
      SVIX_WHITELIST_SUBNETS: "[127.0.0.1/32]",
    },
  };
  const { stdout } = await promisify(execFile)(svixServerPath, ["jwt", "generate"], options);
  const token = stdout.match(/eyJ\S+/)[0];
  const child = spawn(svixServerPath, ["--run-migrations"], {
    ...options,
    stdio: ["ignore", "ignore", "inherit"],
  });
  const closed = once(child, "close");
  async function stop() {
    child.kill("SIGKILL");
    await closed;
    await db.drop();
    rmSync(options.cwd, { recursive: true });
  }
  try {
    await eventually(async () => (await fetch(`${url}/api/v1/health`)).ok);
  } catch (error) {
    await stop();
    throw error;
  }
  return { url, token, db, stop };
}
