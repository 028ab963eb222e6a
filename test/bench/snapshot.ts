import { setTimeout as sleep } from "node:timers/promises";
import { connect, runOnce } from "../harness/index.ts";
import { median, now, percentile, whole } from "./rig/figures.ts";
import { judge } from "./rig/report.ts";
import { withRig } from "./rig/rig.ts";
import { seedCustomers } from "./rig/seeding.ts";

const perSecond = 500;
const perCommit = 10;
const heldSeconds = 180;

/** Emits at a steady rate, and reports the time from each emit to its arrival. */
async function steadily(what, seconds, { db }, { environment_id }, receiver) {
  const { done } = await receiver.expect(seconds * perSecond);
  const startedAt = now();
  for (let sent = 0; sent < seconds * perSecond; sent += perCommit) {
    await sleep(Math.max(0, startedAt + (1000 * sent) / perSecond - now()));
    await db.sql("select count(weave.emit($1, 'order.paid', $2)) from generate_series(1, $3)", [
      environment_id,
      JSON.stringify({ at: now() }),
      perCommit,
    ]);
  }
  const { latencies } = await done;
  const rate = (1000 * latencies.length) / (now() - startedAt);
  const last = latencies.slice(-10 * perSecond);
  console.log(
    `${what}: ${whole(rate)}/s; in the last 10 s, median ${whole(median(last))} ms and p99 ${whole(percentile(last, 0.99))} ms`,
  );
  return rate;
}

export default () =>
  withRig(({ withWeave, receiver }) =>
    withWeave(async (weave) => {
      const [customer] = await seedCustomers(weave, weave.tenant_id, 1, `${receiver.url}/timed`);
      const dispatcher = await weave.startDispatcher();
      const phase = (what, seconds) => steadily(what, seconds, weave, customer, receiver);
      await phase("before", 10);

      const holder = await connect(weave.db.url);
      await holder.query("begin isolation level repeatable read; select from weave.tenants");
      const rate = await phase(`with a snapshot open for ${heldSeconds} s`, heldSeconds);
      const age = await dispatcher.metric("weave_oldest_snapshot_age_seconds");
      await holder.end();

      // Autovacuum would do this within its one-minute nap.
      await runOnce(weave.db.url, "vacuum weave.queue");
      await phase("afterwards", 10);
      judge("share of the offered rate delivered", rate / perSecond, ">=", 0.98);
      judge("weave_oldest_snapshot_age_seconds", age, ">=", heldSeconds - 15);
    }),
  );
