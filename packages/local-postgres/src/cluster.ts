import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { chown, mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";
import { freePortPreferring } from "./free-port.ts";
import { serverUser } from "./server-user.ts";

export interface LocalDatabase {
  /** Connects as a superuser. */
  url: string;
  stop(): Promise<void>;
}

export interface ClusterOptions {
  binaries: string;
  /** Made if it is missing, and used again if not. */
  dataDir: string;
  /** False turns fsync off, for tests. */
  durable: boolean;
  /** Used if it is free. */
  preferredPort?: number;
}

const stopArguments = ["stop", "--pgdata=cluster", "--mode=fast"];

/** Starts a private cluster on a free loopback port, behind a password. It does not outlive this process. */
export async function startCluster(options: ClusterOptions): Promise<LocalDatabase> {
  const { dataDir, durable } = options;
  if (!existsSync(path.join(dataDir, "cluster"))) await initialize(options);
  const password = await readFile(path.join(dataDir, "password"), "utf8");
  // A server is still running on this folder if its guardian was killed too.
  await run(options, "pg_ctl", stopArguments).catch(() => {});

  const port = await freePortPreferring(options.preferredPort);
  const settings = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=200 -c fsync=${durable}`;
  const log = path.resolve(dataDir, "server.log");
  const stop = startGuardian(options);
  try {
    await run(options, "pg_ctl", ["start", "--pgdata=cluster", "--log", log, "-o", settings]);
  } catch (cause) {
    await stop();
    throw new Error(`PostgreSQL did not start. The reason is at the end of ${log}`, { cause });
  }
  return { url: `postgres://postgres:${password}@127.0.0.1:${port}/postgres`, stop };
}

/** Works in a draft, so that being killed leaves no half-made cluster. */
async function initialize(options: ClusterOptions): Promise<void> {
  const { dataDir, durable } = options;
  const passwordFile = path.join(dataDir, "password");
  const draft = path.resolve(dataDir, "draft");
  await mkdir(dataDir, { recursive: true });
  await rm(draft, { recursive: true, force: true });
  await writeFile(passwordFile, randomBytes(24).toString("hex"), { mode: 0o600 });
  const user = serverUser();
  if (user) await Promise.all([dataDir, passwordFile].map((file) => chown(file, user.uid, user.gid)));
  await run(options, "initdb", [
    `--pgdata=${draft}`,
    "--encoding=UTF8",
    "--locale=C",
    "--auth=scram-sha-256",
    "--username=postgres",
    "--pwfile=password",
    ...(durable ? [] : ["--no-sync"]),
  ]);
  await rename(draft, path.join(dataDir, "cluster"));
}

/**
 * A shell that stops the server when its input closes: on request, or because this process has ended,
 * even by SIGKILL. It is detached so that Ctrl-C does not reach it.
 */
function startGuardian({ binaries, dataDir }: ClusterOptions): () => Promise<void> {
  const command = ["-c", 'read -r _; exec "$0" "$@"', path.resolve(binaries, "pg_ctl"), ...stopArguments];
  const guardian = spawn("/bin/sh", command, {
    ...serverUser(),
    cwd: dataDir,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const exited = once(guardian, "exit");
  guardian.unref();
  return async () => {
    guardian.ref();
    guardian.stdin.destroy();
    await exited;
  };
}

function run({ binaries, dataDir }: ClusterOptions, program: string, args: string[]): Promise<unknown> {
  return promisify(execFile)(path.resolve(binaries, program), args, { ...serverUser(), cwd: dataDir });
}
