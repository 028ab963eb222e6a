import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { UsageError } from "../failure.ts";

/** Makes the folder if it is missing, keeps it for this process alone, and answers its full path. */
export async function claimDataDir(folder: string): Promise<string> {
  try {
    const made = await mkdir(folder, { recursive: true });
    if (made) await writeFile(path.join(folder, ".gitignore"), "*\n");
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new UsageError(`--data-dir: cannot make the folder ${folder} (${code}). Choose another.`);
  }
  const dataDir = await realpath(folder);
  await lock(dataDir);
  return dataDir;
}

export async function keptMasterKey(dataDir: string): Promise<string> {
  const file = path.join(dataDir, "master-key");
  if (!existsSync(file)) await writeFile(file, `${randomBytes(32).toString("base64")}\n`, { mode: 0o600 });
  return readFile(file, "utf8");
}

/** The lock is a listening socket, which a killed process cannot go on holding. */
async function lock(dataDir: string): Promise<void> {
  // A socket's path holds only about 100 bytes, so it cannot lie in the folder itself.
  const digest = createHash("sha256").update(dataDir).digest("hex").slice(0, 16);
  const socketPath = path.join(tmpdir(), `weave-dev-${digest}.lock`);
  if (await answers(socketPath)) {
    throw new UsageError(`Another weave dev is using ${dataDir}. Stop it, or give another --data-dir.`);
  }
  await rm(socketPath, { force: true });
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen(socketPath), "listening");
}

function answers(socketPath: string): Promise<boolean> {
  const socket = connect(socketPath).end();
  return once(socket, "connect").then(
    () => true,
    () => false,
  );
}
