import { setTimeout as sleep } from "node:timers/promises";
import { medians, now, percentile, whole } from "./rig/figures.ts";
import { compare } from "./rig/report.ts";
import { withRig } from "./rig/rig.ts";
import { ofEach } from "./rig/systems.ts";
import { withWriters, writeFor } from "./rig/writers.ts";

const peer = "graphile-worker";
const setup = { path: "/timed", sending: true };
const idlePerSecond = 20;

/** Milliseconds from sending COMMIT to the request's arrival, for events on a fixed timetable. */
async function latencies({ receiver }, writers, perSecond, seconds) {
  const count = Math.round(perSecond * seconds);
  const { done } = await receiver.expect(count);
  const startedAt = now();
  const committedAt = [];
  let next = 0;
  const run = async (write) => {
    for (let n = next++; n < count; n = next++) {
      const waitMs = startedAt + (1000 * n) / perSecond - now();
      if (waitMs > 0) await sleep(waitMs);
      committedAt[n] = await write(n);
    }
  };
  await Promise.all(writers.map(run));
  return (await done).arrivals.map((at, n) => at - committedAt[n]);
}

/** Events a second that the system takes from 32 writers and delivers. */
function fullLoad(system) {
  return withWriters(system, 32, async (writers) => {
    await writeFor(1, writers);
    return { rate: (await writeFor(4, writers)).rate };
  });
}

export default () =>
  withRig(async (rig) => {
    const full = await medians(1, ofEach(rig, [peer], setup, fullLoad));
    const halfLoad = full[peer].rate / 2;
    console.log(`  half load is ${whole(halfLoad)} events a second`);
    const measure = (system) =>
      withWriters(system, 16, async (writers) => {
        await latencies(rig, writers, halfLoad, 3);
        const busy = await latencies(rig, writers, halfLoad, 4);
        const idle = await latencies(rig, writers.slice(0, 1), idlePerSecond, 7);
        return {
          "idle, p50": percentile(idle, 0.5),
          "idle, p99": percentile(idle, 0.99),
          "half load, p50": percentile(busy, 0.5),
          "half load, p99": percentile(busy, 0.99),
        };
      });
    const results = await medians(3, ofEach(rig, ["Weave", peer], setup, measure));
    for (const [name, ms] of Object.entries(results.Weave)) {
      compare(`Commit to receipt, ${name}`, ms, " ms", [peer, results[peer][name]]);
    }
  });
