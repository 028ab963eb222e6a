import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { type ExecProtocolOptionsStream, PGlite, protocol } from "@electric-sql/pglite";
import { PGLiteSocketServer } from "@electric-sql/pglite-socket";
import type { LocalDatabase } from "./cluster.ts";

// Parse, Bind, Describe, Execute, Close and Flush: the messages that a Sync must follow.
const awaitsSync = new Set(Buffer.from("PBDECH"));

/**
 * All connections share one session, and pglite-socket keeps the others out only during a transaction.
 * A lone statement with parameters is several messages, so it has to count as one too: another
 * connection's statement would otherwise replace it between its Parse and its Bind.
 */
class SharedSession extends PGlite {
  #midStatement = false;

  override execProtocolRawStream(message: Uint8Array, options: ExecProtocolOptionsStream): Promise<void> {
    this.#midStatement = awaitsSync.has(message[0] ?? 0);
    return super.execProtocolRawStream(message, options);
  }

  override isInTransaction(): boolean {
    return this.#midStatement || super.isInTransaction();
  }

  /** pglite-socket calls this only to roll back for a connection that has left, perhaps before its Sync. */
  override async exec(...query: Parameters<PGlite["exec"]>): ReturnType<PGlite["exec"]> {
    if (this.#midStatement) await this.execProtocolRawStream(protocol.serialize.sync(), { onRawData() {} });
    return super.exec(...query);
  }
}

/** Starts PostgreSQL compiled to WebAssembly, inside this process. It does not fsync or deliver NOTIFY. */
export async function startPglite(dataDir: string, preferredSocketDir?: string): Promise<LocalDatabase> {
  if (!existsSync(dataDir)) await initialize(dataDir);
  const db = new SharedSession(dataDir);
  // PGlite asks for no password, so it listens in a folder that only this user can enter.
  const socketDir = await makePrivateFolder(preferredSocketDir);
  const server = new PGLiteSocketServer({
    db,
    path: path.join(socketDir, ".s.PGSQL.5432"),
    maxConnections: 100,
  });
  await server.start();
  return {
    url: `postgres://postgres@${encodeURIComponent(socketDir)}:5432/postgres`,
    async stop() {
      await server.stop();
      await db.close();
      await rm(socketDir, { recursive: true });
    },
  };
}

/** A folder that exists already may be someone else's, so it gives way to a new one. */
async function makePrivateFolder(preferred: string | undefined): Promise<string> {
  const anyNew = (): Promise<string> => mkdtemp(path.join(tmpdir(), "weave-pglite-"));
  return preferred ? mkdir(preferred, { mode: 0o700 }).then(() => preferred, anyNew) : anyNew();
}

/** Works in a draft, so that being killed leaves no half-made database. */
async function initialize(dataDir: string): Promise<void> {
  const draft = `${dataDir}.draft`;
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { recursive: true, mode: 0o700 });
  await (await PGlite.create(draft)).close();
  await rename(draft, dataDir);
}
