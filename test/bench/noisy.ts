import { setTimeout as sleep } from "node:timers/promises";
import { drainRate, nothingQueued } from "./rig/draining.ts";
import { alternate, median, now, percentile, whole } from "./rig/figures.ts";
import { judge } from "./rig/report.ts";
import { withRig } from "./rig/rig.ts";
import { seedCustomers, seedEvents, settleDatabase } from "./rig/seeding.ts";

const pollMs = 1_000;
const hangingBacklog = 100_000;
const healthyBacklog = 100_000;
const timedEvents = 1_000;
const timedEveryMs = 10;

/** Milliseconds from the start of each emit to its receipt. */
async function latencies(receiver, count, everyMs, emit) {
  const { done } = await receiver.expect(count);
  const emits = [];
  for (const start = now(); emits.length < count; await sleep(start + emits.length * everyMs - now())) {
    emits.push(emit({ at: now() }));
  }
  await Promise.all(emits);
  return (await done).latencies;
}

const setPaused = (db, customers, paused) =>
  db.sql(
    `update weave.flows set pauses = weave.with_pause(pauses, $2), pause_reason = case when $2 then 'operator' end
     where subscription_id = any ($1)`,
    [customers.map(({ subscription_id }) => subscription_id), paused],
  );

/**
 * The hanging receivers are customers of the same tenant as the timed traffic, on a fixed retry schedule
 * so that no breaker helps. Timing starts as they begin to hang, before the dispatcher knows them.
 */
function besideHanging({ withWeave, receiver }, hanging, measureDrain = true) {
  return withWeave(async (weave) => {
    await weave.subscribe(receiver, { path: "/timed" });
    const other = await weave.newTenant();
    const busy = await seedCustomers(weave, other.tenant_id, 1, `${receiver.url}/hook`);
    const stuck = await seedCustomers(weave, weave.tenant_id, hanging, `${receiver.url}/hang`);
    await setPaused(weave.db, [...busy, ...stuck], true);
    if (measureDrain) await seedEvents(weave.db, busy, healthyBacklog);
    if (hanging > 0) await seedEvents(weave.db, stuck, hangingBacklog / hanging);
    await settleDatabase(weave.db);
    await weave.startDispatcher();
    const emit = (data) => weave.emit("order.paid", data);
    await latencies(receiver, 500, 2, emit);

    await setPaused(weave.db, stuck, false);
    const timed = await latencies(receiver, timedEvents, timedEveryMs, emit);
    const figures = { p50: median(timed), p99: percentile(timed, 0.99) };
    if (!measureDrain) return figures;
    const counting = await receiver.expect(healthyBacklog);
    await setPaused(weave.db, busy, false);
    return { ...figures, ...(await drainRate(counting, nothingQueued(weave.db, other.tenant_id))) };
  });
}

function behindBurst({ withWeave, receiver }) {
  return withWeave(async (weave) => {
    const burst = await seedCustomers(weave, weave.tenant_id, 1, `${receiver.url}/uncounted`);
    await seedEvents(weave.db, burst, 1_000_000);
    const other = await weave.newTenant();
    const quiet = await seedCustomers(weave, other.tenant_id, 10, `${receiver.url}/timed`);
    await weave.startDispatcher();
    await sleep(2_000);
    // Each goes to a destination that the dispatcher has never seen.
    const timed = await latencies(receiver, quiet.length, 500, (data) =>
      weave.db.sql("select weave.emit($1, 'order.paid', $2)", [quiet.pop().environment_id, data]),
    );
    if (await nothingQueued(weave.db, weave.tenant_id)())
      throw new Error("The burst ended before the measurement did.");
    return Math.max(...timed);
  });
}

export default () =>
  withRig(async (rig) => {
    const results = await alternate(3, {
      0: () => besideHanging(rig, 0),
      100: () => besideHanging(rig, 100),
    });
    const [alone, beside] = Object.entries(results).map(([hanging, runs]) => {
      const [rate, p50, p99] = ["rate", "p50", "p99"].map((figure) => median(runs.map((run) => run[figure])));
      console.log(
        `${hanging} hanging: ${whole(rate)}/s, p50 ${p50.toFixed(1)} ms, p99 ${p99.toFixed(1)} ms (${runs.map((run) => run.p99.toFixed(1)).join(" ")})`,
      );
      return { rate, p99 };
    });
    judge("throughput kept beside 100 hanging receivers", beside.rate / alone.rate, ">=", 0.8);
    judge("p99 beside them against alone", beside.p99 / alone.p99, "<=", 2);
    judge("p99 in ms beside 2,000", (await besideHanging(rig, 2_000, false)).p99, "<=", pollMs);
    judge("slowest single event, in ms, behind a burst of a million", await behindBurst(rig), "<=", pollMs);
  });
