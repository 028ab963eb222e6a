import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chown, realpath, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";
import { freePort, serverUser } from "@weave-outbox/local-postgres";
import { connect, eventually, runOnce } from "../harness/index.ts";
import { serverBinaries } from "../harness/server.ts";

const patience = { timeoutMs: 120_000, intervalMs: 100 };
// The faults end processes and never the machine, so what was written survives without fsync.
const settings = [
  "listen_addresses=127.0.0.1",
  "unix_socket_directories=",
  "fsync=off",
  "max_connections=200",
  "shared_buffers=256MB",
  "max_wal_size=512MB",
  "wal_keep_size=512MB",
];

/** A PostgreSQL primary that can crash, or be replaced by a synchronous standby. */
export async function startFailingCluster(folder) {
  // A folder of links may have the server without its tools.
  const binaries = path.dirname(await realpath(path.join(serverBinaries(), "postgres")));
  const user = serverUser();
  const asServer = { ...user, cwd: folder };
  const run = (program, ...args) => promisify(execFile)(path.join(binaries, program), args, asServer);
  const password = randomBytes(16).toString("hex");
  const urlOf = ({ port }) => `postgres://postgres:${password}@127.0.0.1:${port}/postgres`;
  const running = new Set();
  const log = [];
  const stopAll = () => {
    for (const child of running) child.kill("SIGQUIT");
  };
  process.prependListener("exit", stopAll);

  async function start(name) {
    const port = await freePort();
    const args = ["-D", name, "-p", `${port}`, ...settings.flatMap((setting) => ["-c", setting])];
    const child = spawn(path.join(binaries, "postgres"), args, asServer);
    running.add(child);
    child.stderr.setEncoding("utf8").on("data", (text) => log.push(text));
    const exited = once(child, "close").then(() => running.delete(child));
    await eventually(() => runOnce(urlOf({ port }), "select"), patience);
    // SIGQUIT ends every backend at once with no checkpoint, so the next start is a crash recovery.
    return { name, port, crash: () => child.kill("SIGQUIT") && exited };
  }

  async function waitUntil(node, condition) {
    const client = await connect(urlOf(node));
    await eventually(async () => (await client.query(`select ${condition} as met`)).rows[0].met, patience);
    await client.end();
  }

  if (user) await chown(folder, user.uid, user.gid);
  await writeFile(path.join(folder, "password"), password);
  await run(
    "initdb",
    "-D",
    "node-0",
    "-EUTF8",
    "--locale=C",
    "-Ascram-sha-256",
    "-Upostgres",
    "--pwfile=password",
    "-N",
  );
  let primary = await start("node-0");
  let promotions = 0;

  return {
    binaries,
    log,
    address: () => ({ host: "127.0.0.1", port: primary.port }),
    url: () => urlOf(primary),

    async crashAndRestart() {
      await primary.crash();
      primary = await start(primary.name);
    },

    /** Attaches a synchronous standby under load, then loses the primary and its files for good. */
    async failOver() {
      const old = primary;
      const name = `node-${++promotions}`;
      await run(
        "pg_basebackup",
        "-d",
        urlOf(old),
        "-D",
        name,
        "--write-recovery-conf",
        "--checkpoint=fast",
        "-N",
      );
      const standby = await start(name);
      // The checkpointer is what makes commits wait, so a checkpoint proves that the setting has taken hold.
      await runOnce(
        urlOf(old),
        "alter system set synchronous_standby_names = '*'",
        "select pg_reload_conf()",
        "checkpoint",
      );
      await waitUntil(old, "exists (select from pg_stat_replication where sync_state = 'sync')");
      // Once this commit returns, the standby also has all that was committed before it was synchronous.
      await runOnce(urlOf(old), "select pg_logical_emit_message(true, 'faults', '')");
      await old.crash();
      await runOnce(urlOf(standby), "select pg_promote(false)");
      await waitUntil(standby, "not pg_is_in_recovery()");
      primary = standby;
      await rm(path.join(folder, old.name), { recursive: true });
    },

    async stop() {
      process.off("exit", stopAll);
      const exits = [...running].map((child) => once(child, "close"));
      stopAll();
      await Promise.all(exits);
    },
  };
}
