import { existsSync } from "node:fs";
import { mkdtemp, readFile, realpath, rm, symlink } from "node:fs/promises";
import path from "node:path";
import {
  findBinaries,
  type LocalDatabase,
  majorVersion,
  serverCanReach,
  startCluster,
  startPglite,
} from "@weave-outbox/local-postgres";
import { UsageError } from "../failure.ts";

export interface DevDatabase extends LocalDatabase {
  description: string;
}

export function urlFileIn(dataDir: string): string {
  return path.join(dataDir, "database-url");
}

/** The given database, else the kind that made this folder's data, else the best that the machine has. */
export async function openDatabase(dataDir: string, givenUrl: string | undefined): Promise<DevDatabase> {
  if (givenUrl !== undefined) return useGiven(givenUrl);
  const clusterDir = path.join(dataDir, "postgres");
  const pgliteDir = path.join(dataDir, "pglite");
  const binaries = findBinaries();
  // The same address again keeps applications connected across a restart.
  const last = URL.parse(await readFile(urlFileIn(dataDir), "utf8").catch(() => ""));
  const lastHost = decodeURIComponent(last?.hostname ?? "");

  if (binaries && !existsSync(pgliteDir)) return openCluster(binaries, clusterDir, Number(last?.port ?? 0));
  if (existsSync(clusterDir)) {
    throw new UsageError(
      `${dataDir} holds a PostgreSQL cluster, but no server was found. Set WEAVE_POSTGRES_BIN to the folder that holds initdb, or give another --data-dir.`,
    );
  }
  const advice = binaries ? "give another --data-dir" : "install PostgreSQL 15 or later";
  return {
    ...(await startPglite(pgliteDir, path.isAbsolute(lastHost) ? lastHost : undefined)),
    description: `PGlite in ${pgliteDir} (for trying things out; for speed and durability, ${advice})`,
  };
}

function useGiven(url: string): DevDatabase {
  const parsed = URL.parse(url);
  if (!parsed || !/^postgres(ql)?:$/.test(parsed.protocol)) {
    throw new UsageError("--database-url must be a URL such as postgres://user:password@host:5432/database");
  }
  return { url, description: `${parsed.host}${parsed.pathname}, from --database-url`, stop: async () => {} };
}

async function openCluster(
  binaries: string,
  clusterDir: string,
  preferredPort: number,
): Promise<DevDatabase> {
  // Under root the server runs as another user, who cannot enter a folder such as /root.
  if (!existsSync(clusterDir) && !serverCanReach(path.dirname(clusterDir))) {
    await rm(clusterDir, { force: true }); // A link whose folder was deleted.
    await symlink(await mkdtemp("/var/lib/weave-dev-"), clusterDir);
  }
  const dataDir = existsSync(clusterDir) ? await realpath(clusterDir) : clusterDir;
  return {
    ...(await startCluster({ binaries, dataDir, durable: true, preferredPort })),
    description: `PostgreSQL ${majorVersion(binaries)}, a private cluster in ${dataDir}`,
  };
}
