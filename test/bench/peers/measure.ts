import { once } from "node:events";
import { createDatabase } from "../../harness/index.ts";
import { measureDrain } from "../rig/draining.ts";
import { forkScript } from "../rig/rig.ts";
import { settleDatabase } from "../rig/seeding.ts";

/** Gives `use` a database with a history table, and a way to start the peer's processes on it. */
export async function withPeer({ serverUrl }, peer, use) {
  const db = await createDatabase({ migrated: false, serverUrl });
  await db.sql(`create table attempts (
    id bigint generated always as identity primary key, delivery_id uuid not null,
    finished_at timestamptz not null default now(), http_status integer, duration_ms integer
  )`);
  const children = [];
  async function start(script, options) {
    const child = forkScript(`peers/${script}-process.ts`, {
      PEER: JSON.stringify({ peer, url: db.url, ...options }),
    });
    children.push(child);
    const [said] = await once(child, "message");
    return { pid: child.pid, end: child.end, ...said };
  }
  try {
    return await use({ db, start });
  } finally {
    await Promise.all(children.map((child) => child.end()));
    await db.drop();
  }
}

/** `history` is none, row or batch. The peer "ceiling" sends from memory. */
export function drainPeer(rig, work, peer, history, tuning) {
  return withPeer(rig, peer, async ({ db, start }) => {
    const { unfinished = "select where false", end } =
      peer === "ceiling" ? {} : await start("seeder", { work });
    await end?.();
    await settleDatabase(db);
    const startWorker = async () => [await start("worker", { work, history, ...tuning })];
    const result = await measureDrain(
      rig,
      work,
      startWorker,
      async () => (await db.sql(unfinished)).length === 0,
    );
    const [{ recorded }] = await db.sql("select count(*)::integer as recorded from attempts");
    if (history !== "none" && recorded < work.count) throw new Error(`${peer} recorded ${recorded} attempts`);
    return result;
  });
}
