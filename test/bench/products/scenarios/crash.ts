import { setTimeout as sleep } from "node:timers/promises";
import { scale, scaled } from "../terms.ts";
import { withTraffic } from "../traffic.ts";

const eventsPerSecond = 25;
const partNames = ["Redis", "RabbitMQ", "PostgreSQL", "API", "worker", "log writer"];
/** The slowest to recover is Convoy, whose timers add up to 170 s. */
const patienceSeconds = Number(process.env.BENCH_RECOVERY_SECONDS ?? scaled(180));

const undelivered = (events) => events.filter(({ acknowledged, missing }) => acknowledged && missing).length;

/** As an orchestrator would, restarts whatever has exited or fails its health check. */
async function restartUnhealthy(parts) {
  for (const part of Object.values(parts)) {
    if (await part.isHealthy()) continue;
    await part.kill();
    await part.start();
  }
}

/** Emits from before the kill until after the restart, and answers those events. */
async function emitThroughCrash({ parts }, { pace }, customer, name) {
  let isOver = false;
  const emitting = pace(
    () => customer,
    () => 1000 / eventsPerSecond,
    () => !isOver,
  );
  try {
    await sleep(4_000 * scale);
    await parts[name].kill();
    await sleep(1_000);
    await parts[name].start();
    await sleep(2_000);
    await restartUnhealthy(parts);
  } finally {
    isOver = true;
  }
  return emitting;
}

export const crash = {
  rows: partNames.map((name) => ({ title: `Not delivered after \`kill -9\` of ${name}`, unit: "" })),
  /** It counts and does not time, so every stack can run it at once. */
  isShared: true,
  async measure(stack) {
    const [customer] = await stack.addCustomers(await stack.receiver.open(1, "flaky"));
    // Outpost keeps its customers in Redis, and a real one's would be older than the last snapshot.
    await stack.parts.Redis?.snapshot();

    async function crashEach(traffic) {
      const eventsOf = {};
      for (const name of partNames.filter((each) => each in stack.parts)) {
        eventsOf[name] = await emitThroughCrash(stack, traffic, customer, name);
        await traffic.waitUntil(() => undelivered(eventsOf[name]) === 0, 10);
        await restartUnhealthy(stack.parts);
      }
      await traffic.waitUntil(() => undelivered(Object.values(eventsOf).flat()) === 0, patienceSeconds);
      return partNames.map((name) => {
        if (!eventsOf[name]) return null;
        const value = undelivered(eventsOf[name]);
        const outOf = eventsOf[name].filter(({ acknowledged }) => acknowledged).length;
        const note = `not delivered within ${patienceSeconds} s of the last restart`;
        return { value, outOf, note: value > 0 ? note : undefined };
      });
    }
    return withTraffic(stack, crashEach, { expectsRefusals: true });
  },
};
