import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import path from "node:path";

const oldestMajor = 15;

/**
 * The folder of a PostgreSQL server that is recent enough, if there is one: WEAVE_POSTGRES_BIN alone when
 * set, else PATH and the places where packages keep the server off PATH.
 */
export function findBinaries(env: NodeJS.ProcessEnv = process.env): string | undefined {
  const folders = env.WEAVE_POSTGRES_BIN
    ? [env.WEAVE_POSTGRES_BIN]
    : [
        ...(env.PATH ?? "").split(path.delimiter),
        ...versionedFolders("/usr/lib/postgresql", ""),
        ...versionedFolders("/usr", "pgsql-"),
        ...versionedFolders("/opt/homebrew/opt", "postgresql"),
        ...versionedFolders("/usr/local/opt", "postgresql"),
      ];
  return folders.find(
    (folder) => existsSync(path.join(folder, "initdb")) && majorVersion(folder) >= oldestMajor,
  );
}

export function majorVersion(binaries: string): number {
  const { stdout } = spawnSync(path.join(binaries, "postgres"), ["--version"], { encoding: "utf8" });
  return Number(/\d+/.exec(stdout ?? "")?.[0]);
}

function versionedFolders(parent: string, prefix: string): string[] {
  if (!existsSync(parent)) return [];
  const names = readdirSync(parent).filter((name) => name.startsWith(prefix));
  return names
    .sort()
    .reverse()
    .map((name) => path.join(parent, name, "bin"));
}
