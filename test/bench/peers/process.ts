// One peer, in a process of its own as the dispatcher is.
import { Logger, run } from "graphile-worker";
import pg from "pg";
import PgBoss from "pg-boss";
import { makeJobs } from "./jobs.ts";
import { inParallel, insertAttempts, recorder, send } from "./send.ts";

const { peer, url, count, history, concurrency, batch, fetchers } = JSON.parse(process.env.PEER);
const pool = new pg.Pool({ connectionString: url, max: 24 }).on("error", () => {});
pool.on("connect", (client) => client.on("error", () => {}));
const record = recorder(pool, history);
process.on("disconnect", () => process.exit());

if (peer === "ceiling") {
  await inParallel(makeJobs(count), concurrency, send);
} else if (peer === "graphile-worker") {
  // Its docs advise a local queue and batched completion for throughput.
  const worker = {
    concurrentJobs: concurrency,
    localQueue: { size: batch },
    completeJobBatchDelay: 0,
    failJobBatchDelay: 0,
  };
  const deliver = async (job) => record(await send(job));
  await run({
    connectionString: url,
    maxPoolSize: 10,
    taskList: { deliver },
    logger: new Logger(() => () => {}),
    preset: { worker },
  });
} else {
  // Fetched by hand, since work() rests between batches, and without priorities, as its docs advise for long queues.
  const boss = await new PgBoss({ connectionString: url, supervise: false, schedule: false }).start();
  const fetchUntilEmpty = async () => {
    for (;;) {
      const jobs = await boss.fetch("deliver", { batchSize: batch, priority: false });
      if (jobs.length === 0) return;
      const attempts = [];
      await inParallel(jobs, concurrency, async ({ data }) => {
        const attempt = await send(data);
        if (history === "batch") attempts.push(attempt);
        else await record(attempt);
      });
      if (history === "batch") await insertAttempts(pool, attempts);
      await boss.complete(
        "deliver",
        jobs.map(({ id }) => id),
      );
    }
  };
  await Promise.all(Array.from({ length: fetchers }, fetchUntilEmpty));
}
