// One peer's worker, in a process of its own as the dispatcher is.
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { jobOf } from "./jobs.ts";
import { graphile, startBoss } from "./libraries.ts";
import { inParallel, insertAttempts, recorder, sender } from "./send.ts";

const { peer, url, work, history, concurrency, batch, fetchers } = JSON.parse(process.env.PEER);
const pool = new pg.Pool({ connectionString: url, max: 24 }).on("error", () => {});
pool.on("connect", (client) => client.on("error", () => {}));
const record = recorder(pool, history);
const send = sender(work.format);
const pollMs = 50;

const workers = {
  ceiling() {
    const jobs = Array.from({ length: work.count }, (_, n) => jobOf(work, n));
    void inParallel(jobs, concurrency, send);
  },

  // Its docs advise a local queue and batched completion for throughput.
  "graphile-worker"() {
    const worker = {
      concurrentJobs: concurrency,
      localQueue: { size: batch },
      completeJobBatchDelay: 0,
      failJobBatchDelay: 0,
      pollInterval: 1_000,
    };
    async function deliver(job) {
      const attempt = await send(job);
      await record(attempt);
      if (attempt.status !== 204) throw new Error("not acknowledged");
    }
    return graphile(url).run({ maxPoolSize: 10, taskList: { deliver }, preset: { worker } });
  },

  // Fetched by hand, since work() rests between batches, and unsorted, as its docs advise for long queues.
  async "pg-boss"() {
    const boss = await startBoss(url);
    async function runBatch(jobs) {
      const [attempts, done, failed] = [[], [], []];
      await inParallel(jobs, concurrency, async ({ id, data }) => {
        const attempt = await send(data);
        (attempt.status === 204 ? done : failed).push(id);
        if (history === "batch") attempts.push(attempt);
        else await record(attempt);
      });
      if (history === "batch") await insertAttempts(pool, attempts);
      if (done.length > 0) await boss.complete("deliver", done);
      if (failed.length > 0) await boss.fail("deliver", failed);
    }
    async function fetchForEver() {
      for (;;) {
        const jobs = await boss.fetch("deliver", {
          batchSize: batch,
          priority: false,
          orderByCreatedOn: false,
        });
        await (jobs.length > 0 ? runBatch(jobs) : sleep(pollMs));
      }
    }
    for (let n = 0; n < fetchers; n++) void fetchForEver();
  },
};

await workers[peer]();
process.on("disconnect", () => process.exit()).send({});
