import { execFile, execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { chown, mkdir, readFile, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import path from "node:path";
import { promisify } from "node:util";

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
}

/** Starts a private cluster on a free loopback port, behind a password. */
export async function startCluster({ binaries, dataDir, durable }: ClusterOptions): Promise<LocalDatabase> {
  const user = serverUser();
  const run = (program: string, ...args: string[]): Promise<unknown> =>
    promisify(execFile)(path.join(binaries, program), args, { ...user, cwd: dataDir });
  const cluster = path.join(dataDir, "cluster");
  const passwordFile = path.join(dataDir, "password");

  if (!existsSync(path.join(cluster, "PG_VERSION"))) {
    await mkdir(dataDir, { recursive: true });
    await writeFile(passwordFile, randomBytes(24).toString("hex"), { mode: 0o600 });
    if (user) await Promise.all([dataDir, passwordFile].map((file) => chown(file, user.uid, user.gid)));
    const options = [
      "--encoding=UTF8",
      "--locale=C",
      "--auth=scram-sha-256",
      `--pwfile=${passwordFile}`,
      "--username=postgres",
    ];
    await run("initdb", "--pgdata", cluster, ...options, ...(durable ? [] : ["--no-sync"]));
  }

  const stop = async (): Promise<void> => {
    await run("pg_ctl", "stop", "--pgdata", cluster, "--mode=fast").catch(() => {});
  };
  // A server whose parent was killed may still be running on this folder.
  await stop();
  const port = await freePort();
  const settings = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=200 -c fsync=${durable}`;
  await run(
    "pg_ctl",
    "start",
    "--pgdata",
    cluster,
    "--log",
    path.join(dataDir, "server.log"),
    "-o",
    settings,
  );
  return {
    url: `postgres://postgres:${await readFile(passwordFile, "utf8")}@127.0.0.1:${port}/postgres`,
    stop,
  };
}

/** PostgreSQL refuses to run as root. */
function serverUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const idOf = (flag: string): number => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: idOf("-u"), gid: idOf("-g") };
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
