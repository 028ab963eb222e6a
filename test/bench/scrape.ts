import { setTimeout as sleep } from "node:timers/promises";
import { median, now, whole } from "./rig/figures.ts";
import { withRig } from "./rig/rig.ts";
import { seedCustomers } from "./rig/seeding.ts";

const waiting = 1_000_000;

async function scrapeTimes(api) {
  const times = [];
  for (let round = 0; round < 3; round++) {
    // Long enough that the last reading is not reused.
    await sleep(Math.min(10_000, 21 * (times.at(-1) ?? 0)));
    const startedAt = now();
    await api.metric("weave_backlog");
    times.push(now() - startedAt);
  }
  return times;
}

export default () =>
  withRig(async ({ withWeave, receiver }) => {
    for (const destinations of [1, 10_000]) {
      await withWeave(async (weave) => {
        await seedCustomers(weave, weave.tenant_id, destinations, receiver.url);
        // A scrape reads the queue and never the events, so only the queue is filled.
        await weave.db.sql(
          `insert into weave.queue (tenant_id, environment_id, subscription_id, delivery_id, revision_id, event_id)
           select tenant_id, environment_id, id, weave.time_ordered_id(), revision_id, id
           from weave.subscriptions, generate_series(1, $1)`,
          [waiting / destinations],
        );
        const times = await scrapeTimes(weave.api);
        console.log(
          `${whole(waiting)} waiting for ${whole(destinations)} destination(s): ${whole(median(times))} ms a scrape (${times.map(whole).join(" ")}), reported as ${whole(await weave.api.metric("weave_backlog"))}`,
        );
      });
    }
  });
