import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { runOnce } from "../harness/index.ts";
import { drainBacklog } from "./rig/draining.ts";
import { alternate, median, whole } from "./rig/figures.ts";
import { judge } from "./rig/report.ts";
import { withRig } from "./rig/rig.ts";
import { seedCustomers } from "./rig/seeding.ts";

const deliveries = 100_000;
const idleSeconds = 8;

/** Milliseconds of CPU a second that the dispatcher's database connections use with nothing to send. */
async function idleLoad(weave) {
  const { db } = weave;
  await weave.startDispatcher();
  // As autovacuum would within a minute, and long enough for polling to slow to its resting pace.
  await runOnce(db.url, "vacuum weave.queue");
  await sleep(5_000);
  const backends = await db.sql(
    "select pid from pg_stat_activity where application_name = 'weave-dispatcher' and datname = $1",
    [db.name],
  );
  const cpuMs = async () => {
    const stats = await Promise.all(backends.map(({ pid }) => readFile(`/proc/${pid}/schedstat`, "utf8")));
    return stats.reduce((sum, text) => sum + Number.parseInt(text, 10) / 1e6, 0);
  };
  const before = await cpuMs();
  await sleep(idleSeconds * 1000);
  return ((await cpuMs()) - before) / idleSeconds;
}

export default () =>
  withRig(async (rig) => {
    const { withWeave, receiver } = rig;
    const measure = (environments) => () =>
      withWeave(async (weave) => {
        const customers = await seedCustomers(weave, weave.tenant_id, environments, `${receiver.url}/hook`);
        const { rate } = await drainBacklog(rig, weave, customers, deliveries / environments);
        return { rate, idle: await idleLoad(weave) };
      });
    const results = await alternate(3, { 1: measure(1), 10000: measure(10_000) });
    const [one, many] = Object.entries(results).map(([environments, runs]) => {
      const [rate, idle] = ["rate", "idle"].map((figure) => median(runs.map((run) => run[figure])));
      console.log(
        `${environments} environment(s): ${whole(rate)}/s (${runs.map((run) => whole(run.rate)).join(" ")}); idle, ${idle.toFixed(2)} ms of database CPU a second`,
      );
      return { rate, idle };
    });
    judge("drain over 10,000 environments against one", many.rate / one.rate, ">=", 0.5);
    judge("idle load with 10,000 against one", many.idle / one.idle, "<=", 2);
  });
