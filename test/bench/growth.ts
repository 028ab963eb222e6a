import { seedHistory } from "../harness/history.ts";
import { runOnce } from "../harness/index.ts";
import { drainQueue, drainWeave } from "./rig/draining.ts";
import { alternate, median, medians, now } from "./rig/figures.ts";
import { compare } from "./rig/report.ts";
import { withRig } from "./rig/rig.ts";
import { seedEvents } from "./rig/seeding.ts";

const backlog = 100_000;
const history = 500_000;
const reads = [
  "deliveries",
  "deliveries?status=delivered",
  "deliveries?event_type=order.paid",
  "events",
  "statistics",
];

/** The median milliseconds of each read. */
async function timeReads(weave) {
  const timed = (path) => async () => {
    const startedAt = now();
    await weave.ok("GET", `${weave.E}/${path}`);
    return now() - startedAt;
  };
  const times = await alternate(41, Object.fromEntries(reads.map((path) => [path, timed(path)])));
  return Object.fromEntries(reads.map((path) => [path, median(times[path])]));
}

function afterHistory(rig, deliveries) {
  return rig.withWeave(async (weave) => {
    await seedHistory(weave.db, [await weave.subscribe(rig.receiver)], deliveries, "'delivered'::text");
    // As autovacuum would have, long ago.
    await runOnce(weave.db.adminUrl, "vacuum");
    await seedEvents(weave.db, [weave], backlog);
    const drained = await drainQueue(rig, weave, { count: backlog });
    return { ...drained, ...(await timeReads(weave)) };
  });
}

export default () =>
  withRig(async (rig) => {
    const { deep, usual, long } = await medians(1, {
      deep: () => drainWeave(rig, { count: 10 * backlog, urls: [`${rig.receiver.url}/hook`] }),
      usual: () => afterHistory(rig, history),
      long: () => afterHistory(rig, 10 * history),
    });
    const [slowest] = reads.toSorted((a, b) => long[b] / usual[b] - long[a] / usual[a]);
    compare("Drain with 5 million in history", long.rate, "/s", ["with 500,000", usual.rate]);
    compare("The list or statistic that it slows most", long[slowest], " ms", [
      "with 500,000",
      usual[slowest],
    ]);
    compare("Drain of a million", deep.rate, "/s", ["of 100,000", usual.rate]);
    compare("Peak memory in that drain", deep.peakMB, " MB", ["of 100,000", usual.peakMB]);
  });
