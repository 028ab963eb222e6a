import { setTimeout as sleep } from "node:timers/promises";
import { now, rounded, whole } from "../../rig/figures.ts";
import { measuredSeconds, scaled } from "../terms.ts";
import { forSeconds, withTraffic } from "../traffic.ts";

/** Waits until the count of recorded attempts has been still for longer than any product holds a batch. */
async function settledAttempts(stack) {
  for (let last = await stack.attemptsRecorded(); ; ) {
    const count = await sleep(1_500).then(stack.attemptsRecorded);
    if (count === last) return count;
    last = count;
  }
}

/** Stops the worker, emits what the product sustains in the measured time, and starts the worker again. */
async function drainBacklog(stack, { tally, flood, allArrive }, customers, sustainedRate) {
  await stack.parts.worker.kill();
  const isFilling = forSeconds(measuredSeconds);
  await flood(customers, () => isFilling() && tally.expected < sustainedRate * measuredSeconds);
  await stack.analyze();
  await stack.checkpoint();
  await Promise.all([stack.parts.worker.start(), allArrive()]);
}

/** Deliveries a second, from the first arrival until this share has arrived. */
function rateUntil(share, { arrivals }) {
  const last = Math.ceil(share * arrivals.length) - 1;
  return (1000 * last) / (arrivals[last] - arrivals[0]);
}

async function describeRecording(stack, before, { expected, arrivals }) {
  const missing = async () => before + expected - (await stack.attemptsRecorded());
  const atEnd = await missing();
  if (atEnd <= 0) return "every attempt recorded by then";
  const isWaiting = forSeconds(20);
  let left = atEnd;
  while (left > 0 && isWaiting()) left = await sleep(100).then(missing);
  const seconds = rounded((now() - arrivals.at(-1)) / 1000);
  return `${whole(atEnd)} attempts not yet recorded, and ${left > 0 ? whole(left) : "none"} ${seconds} s later`;
}

export const drain = {
  rows: [{ title: "Backlog drain", unit: "/s", better: "higher" }],
  needsSustainedRate: true,
  async measure(stack, sustainedRate) {
    const customers = await stack.addCustomers(await stack.receiver.open(1, "quick"));
    const before = await settledAttempts(stack);
    return withTraffic(stack, async (traffic) => {
      await drainBacklog(stack, traffic, customers, sustainedRate);
      const { tally } = traffic;
      const recording = await describeRecording(stack, before, tally);
      return [{ value: rateUntil(1, tally), note: `a backlog of ${whole(tally.expected)}; ${recording}` }];
    });
  },
};

export const realistic = {
  rows: [{ title: "Realistic mix", unit: "/s", better: "higher" }],
  needsSustainedRate: true,
  async measure(stack, sustainedRate) {
    const customers = await stack.addCustomers(await stack.receiver.open(scaled(1_000), "realistic"));
    return withTraffic(stack, async (traffic) => {
      await drainBacklog(stack, traffic, customers, sustainedRate);
      // The last few wait for a retry timer, which would outweigh all else in so short a drain.
      return [
        { value: rateUntil(0.95, traffic.tally), note: `a backlog of ${whole(traffic.tally.expected)}` },
      ];
    });
  },
};
