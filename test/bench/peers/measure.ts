import { once } from "node:events";
import { Logger, makeWorkerUtils } from "graphile-worker";
import PgBoss from "pg-boss";
import { createDatabase } from "../../harness/index.ts";
import { drainRate, forkScript, settleDatabase } from "../rig.ts";
import { makeJobs } from "./jobs.ts";

/** The sizes that each peer is tried at. None holds more than 10,000 jobs at once. */
export const tunings = {
  ceiling: [{ concurrency: 32 }, { concurrency: 128 }, { concurrency: 512 }],
  "graphile-worker": [
    { concurrency: 64, batch: 1_000 },
    { concurrency: 256, batch: 2_500 },
    { concurrency: 256, batch: 9_000 },
    { concurrency: 1_000, batch: 9_000 },
  ],
  "pg-boss": [
    { concurrency: 64, batch: 1_000, fetchers: 2 },
    { concurrency: 64, batch: 5_000, fetchers: 2 },
    { concurrency: 256, batch: 5_000, fetchers: 2 },
    { concurrency: 64, batch: 3_300, fetchers: 3 },
  ],
};

/** Each seeds its queue, and answers a query for unfinished jobs. */
const seeders = {
  ceiling: async () => "select where false",
  async "graphile-worker"(url, jobs) {
    const utils = await makeWorkerUtils({ connectionString: url, logger: new Logger(() => () => {}) });
    await utils.migrate();
    await utils.addJobs(jobs.map((payload) => ({ identifier: "deliver", payload })));
    await utils.release();
    return "select from graphile_worker._private_jobs limit 1";
  },
  async "pg-boss"(url, jobs) {
    const boss = await new PgBoss({ connectionString: url, supervise: false, schedule: false }).start();
    await boss.createQueue("deliver");
    await boss.insert(jobs.map((data) => ({ name: "deliver", data })));
    await boss.stop({ graceful: false });
    return "select from pgboss.job where state < 'completed' limit 1";
  },
};

export async function measurePeer({ serverUrl, receiver }, peer, history, tuning, count) {
  const db = await createDatabase({ migrated: false, serverUrl });
  await db.sql(`create table attempts (
    id bigint generated always as identity primary key, delivery_id uuid not null,
    finished_at timestamptz not null default now(), http_status integer, duration_ms integer
  )`);
  const unfinished = await seeders[peer](db.url, makeJobs(count));
  await settleDatabase(db);
  const counting = await receiver.expect(count);
  const PEER = JSON.stringify({ peer, url: db.url, count, history, ...tuning });
  const child = forkScript("./peers/process.ts", { PEER, ORIGIN: receiver.url });
  const result = await drainRate(counting, async () => (await db.sql(unfinished)).length === 0);
  const [{ recorded }] = await db.sql("select count(*)::integer as recorded from attempts");
  if (recorded !== (history === "none" ? 0 : count)) throw new Error(`${peer} recorded ${recorded} attempts`);
  child.kill("SIGKILL");
  await once(child, "exit");
  await db.drop();
  return result;
}
