import { execSync, spawnSync } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { findBinaries, startCluster } from "@weave-outbox/local-postgres";

const aptLine = "apt-get update && apt-get install -y postgresql";

function succeeds(command, ...args) {
  return spawnSync(command, args, { stdio: "ignore", timeout: 10_000 }).status === 0;
}

export const serverBinaries = () => findBinaries() ?? installBinaries();

/** The environment of a client program, such as psql or pg_dump, so that it has the server's version. */
export const withClientPrograms = (env = process.env) => ({
  ...env,
  PATH: [serverBinaries(), process.env.PATH].join(path.delimiter),
});

function installBinaries() {
  const prefix = path.join(tmpdir(), `weave-postgresql-${process.getuid?.()}`);
  const fromMicromamba = () => findBinaries({ WEAVE_POSTGRES_BIN: path.join(prefix, "bin") });
  if (fromMicromamba()) return fromMicromamba();
  if (process.getuid?.() === 0 && succeeds("apt-get", "--version")) {
    execSync(aptLine, { stdio: "inherit", env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } });
  } else if (succeeds("micromamba", "--version")) {
    spawnSync("micromamba", ["create", "-y", "-p", prefix, "-c", "conda-forge", "postgresql"], {
      stdio: "inherit",
    });
  }
  const binaries = findBinaries() ?? fromMicromamba();
  if (binaries) return binaries;
  throw new Error(
    `The tests need PostgreSQL 15 or later. Set WEAVE_TEST_DATABASE_URL, or run: sudo sh -c '${aptLine}'`,
  );
}

/** A throwaway cluster from local binaries. */
export async function startPrivateServer({ durable = false } = {}) {
  const binaries = serverBinaries();
  const dataDir = await mkdtemp(path.join(tmpdir(), "weave-test-"));
  const cluster = await startCluster({ binaries, dataDir, durable });
  return {
    url: cluster.url,
    dataDir,
    source: `a private cluster from ${binaries}`,
    async stop() {
      await cluster.stop();
      await rm(dataDir, { recursive: true });
    },
  };
}

/** A PostgreSQL server, and a URL that may create roles and databases on it. */
export async function findServer() {
  const url = process.env.WEAVE_TEST_DATABASE_URL;
  if (url) return { url, source: "WEAVE_TEST_DATABASE_URL", stop: async () => {} };
  if (!succeeds("docker", "info")) return startPrivateServer();
  const { PostgreSqlContainer } = await import("@testcontainers/postgresql");
  const container = await new PostgreSqlContainer("postgres:15-alpine")
    .withCommand(["postgres", "-c", "fsync=off", "-c", "max_connections=200"])
    .start();
  return { url: container.getConnectionUri(), source: "a container", stop: () => container.stop() };
}
