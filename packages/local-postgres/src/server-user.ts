import { execFileSync, spawnSync } from "node:child_process";

/** PostgreSQL refuses to run as root. Anyone else runs it as themselves. */
export function serverUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const idOf = (flag: string): number => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: idOf("-u"), gid: idOf("-g") };
}

/** Whether the server's user may enter a folder, given by its full path. */
export function serverCanReach(folder: string): boolean {
  return spawnSync("test", ["-x", folder], serverUser()).status === 0;
}
