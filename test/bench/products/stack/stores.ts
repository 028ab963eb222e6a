import { once } from "node:events";
import { readFileSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import net from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { startCluster } from "@weave-outbox/local-postgres";
import { eventually } from "../../../harness/index.ts";
import { serverBinaries } from "../../../harness/server.ts";
import { familyOf } from "../../rig/usage.ts";
import { createPart, killFamily } from "./part.ts";

export const syncEveryWrite = "--appendonly yes --appendfsync always";

/** The first bytes with which a server answers these. */
async function answerTo(port, request) {
  const socket = net.connect({ port, host: "127.0.0.1", signal: AbortSignal.timeout(20_000) });
  socket.write(request);
  const [answer] = await once(socket, "data").finally(() => socket.destroy());
  return answer.toString();
}

export function redis(place, port, settings) {
  const program = process.env.BENCH_REDIS ?? "redis-server";
  return {
    ...createPart(place, {
      command: [program, ...`--bind 127.0.0.1 --port ${port} ${settings}`.split(" ")],
      health: async () => (await answerTo(port, "PING\r\n")).startsWith("+PONG"),
    }),
    snapshot: () => eventually(async () => (await answerTo(port, "SAVE\r\n")).startsWith("+OK")),
  };
}

export async function rabbitMq(place, port, newPort) {
  const inFolder = (name) => path.join(place.folder, name);
  await writeFile(inFolder("plugins"), "[].");
  await writeFile(inFolder("rabbitmq.conf"), `listeners.tcp.1 = 127.0.0.1:${port}\n`);
  return createPart(place, {
    // Debian's program on PATH is a wrapper that uses the system's own data.
    command: [process.env.BENCH_RABBITMQ ?? "/usr/lib/rabbitmq/bin/rabbitmq-server"],
    env: {
      LANG: "C.UTF-8",
      RABBITMQ_NODENAME: `bench-${port}@localhost`,
      RABBITMQ_CONFIG_FILE: inFolder("rabbitmq.conf"),
      RABBITMQ_CONF_ENV_FILE: inFolder("none"),
      RABBITMQ_ENABLED_PLUGINS_FILE: inFolder("plugins"),
      RABBITMQ_MNESIA_BASE: inFolder("rabbitmq"),
      RABBITMQ_LOGS: "-",
      RABBITMQ_LOG_BASE: inFolder("rabbitmq-log"),
      RABBITMQ_DIST_PORT: newPort(),
      RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: "-kernel inet_dist_use_interface {127,0,0,1}",
      ERL_EPMD_ADDRESS: "127.0.0.1",
    },
    health: async () => (await answerTo(port, "AMQP\x00\x00\x09\x01")).includes("RabbitMQ"),
  });
}

/** A new cluster at its default settings, with `fsync` on. */
export async function postgres(preferredPort) {
  const dataDir = await mkdtemp(path.join(tmpdir(), "postgres-"));
  let cluster;
  let pid;
  return {
    url: () => cluster.url,
    pid: () => pid,
    isHealthy: async () => familyOf(pid).length > 0,
    async start() {
      const options = { binaries: serverBinaries(), dataDir, durable: true, preferredPort };
      // It refuses to start while a process of a killed server is still ending.
      cluster = await eventually(() => startCluster(options), { intervalMs: 500 });
      pid = Number.parseInt(readFileSync(path.join(dataDir, "cluster/postmaster.pid"), "utf8"), 10);
    },
    async kill() {
      if (!cluster) return;
      killFamily(pid);
      await eventually(() => familyOf(pid).length === 0);
      await cluster.stop();
    },
    remove: () => rm(dataDir, { recursive: true, maxRetries: 5 }),
  };
}
