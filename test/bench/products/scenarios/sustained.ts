import { now } from "../../rig/figures.ts";
import { measuredSeconds, scaled } from "../terms.ts";
import { forSeconds, withTraffic } from "../traffic.ts";
import { cpuEach, throttling, total } from "./figures.ts";

const leastBound = scaled(1_000);
const mostExtraSeconds = 15;

/** As many may be outstanding as arrived in the last second, so that no product is starved or swamped. */
function boundOn({ arrivals }) {
  let first = 0;
  return () => {
    while (arrivals[first] < arrivals.at(-1) - 1000) first++;
    return Math.max(leastBound, arrivals.length - first);
  };
}

async function sustain(stack, endpoints, warmUpSeconds) {
  const customers = await stack.addCustomers(await stack.receiver.open(1, "quick"), endpoints);
  return withTraffic(stack, async ({ tally, flood, waitUntil, allArrive }) => {
    const read = () => ({ at: now(), delivered: tally.arrivals.length, cpu: stack.cpu() });
    let isOver = false;
    const load = flood(customers, () => !isOver, boundOn(tally));
    // A product that works in stages delivers in waves, so each period also lasts for whole turns of the queue.
    async function pass(seconds, turns) {
      const [isEarly, enough] = [forSeconds(seconds), tally.arrivals.length + turns * leastBound];
      await waitUntil(() => !isEarly() && tally.arrivals.length >= enough, seconds + mostExtraSeconds);
    }
    await pass(warmUpSeconds, 1);
    // Plans made while the tables were empty would last until autovacuum's first visit.
    await stack.analyze();
    const before = read();
    await pass(measuredSeconds, 3);
    const [after, memory] = [read(), stack.memory()];
    isOver = true;
    await load;
    await allArrive();
    const delivered = after.delivered - before.delivered;
    return [
      { value: (1000 * delivered) / (after.at - before.at), note: throttling(tally) },
      cpuEach(before.cpu, after.cpu, delivered),
      total(memory),
    ];
  });
}

export const sustained = {
  rows: [
    { title: "Sustained, HTTP emit to receipt", unit: "/s", better: "higher" },
    { title: "Sustained, CPU for each delivery", unit: " µs", better: "lower" },
    { title: "Sustained, memory", unit: " MB", better: "lower" },
  ],
  measure: (stack) => sustain(stack, 1, measuredSeconds / 2),
};

export const fanOut = {
  rows: [{ title: "Fan-out to 16, deliveries", unit: "/s", better: "higher" }],
  measure: async (stack) => (await sustain(stack, 16, measuredSeconds / 3)).slice(0, 1),
};
