// The two job queues behind one face. PEER_FOLDER names another installation of them.
import { createRequire } from "node:module";
import path from "node:path";

function load(name) {
  const folder = process.env.PEER_FOLDER;
  return createRequire(folder ? path.join(folder, "package.json") : import.meta.url)(name);
}

export function graphile(connectionString) {
  const { Logger, makeWorkerUtils, run } = load("graphile-worker");
  const options = { connectionString, logger: new Logger(() => () => {}) };
  return {
    utils: (more?) => makeWorkerUtils({ ...options, ...more }),
    run: (more) => run({ ...options, ...more }),
  };
}

export function startBoss(connectionString, more?) {
  const exported = load("pg-boss");
  const PgBoss = exported.PgBoss ?? exported;
  return new PgBoss({ connectionString, supervise: false, schedule: false, ...more })
    .on("error", () => {})
    .start();
}

/** Each installs its queue and answers how to add one job or many, and how to ask for unfinished ones. */
export const queues = {
  async "graphile-worker"(url, poolSize?) {
    const utils = await graphile(url).utils({ maxPoolSize: poolSize });
    await utils.migrate();
    return {
      add: (job) => utils.addJob("deliver", job),
      addMany: (jobs) => utils.addJobs(jobs.map((payload) => ({ identifier: "deliver", payload }))),
      close: () => utils.release(),
      unfinished: "select from graphile_worker._private_jobs limit 1",
    };
  },
  async "pg-boss"(url, poolSize?) {
    const boss = await startBoss(url, { max: poolSize });
    await boss.createQueue("deliver", { retryLimit: 2, retryDelay: 2 });
    // Version 10 takes the queue's name in each job, and later ones before them.
    const insert = (jobs) => (boss.countStates ? boss.insert(jobs) : boss.insert("deliver", jobs));
    return {
      add: (job) => boss.send("deliver", job),
      addMany: (jobs) => insert(jobs.map((data) => ({ name: "deliver", data }))),
      close: () => boss.stop({ graceful: false }),
      unfinished: "select from pgboss.job where name = 'deliver' and state < 'completed' limit 1",
    };
  },
};
