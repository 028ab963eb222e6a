import { whole } from "../../rig/figures.ts";
import { measuredSeconds, scaled } from "../terms.ts";
import { withTraffic } from "../traffic.ts";
import { latencyFigures, latencyRows } from "./figures.ts";

const idleRate = 20;

const steadily = ({ pace }, customers, rate, seconds) =>
  pace(
    (n) => customers[n % customers.length],
    () => 1000 / rate,
    (sent) => sent < rate * seconds,
  );

function timeAt(stack, customers, rate, seconds, note?) {
  return withTraffic(stack, async (traffic) => {
    await steadily(traffic, customers, rate, seconds);
    await traffic.allArrive();
    return latencyFigures(traffic, note);
  });
}

export const latency = {
  rows: [...latencyRows("Emit to receipt, idle"), ...latencyRows("Emit to receipt, half load")],
  needsSustainedRate: true,
  async measure(stack, sustainedRate) {
    const customers = await stack.addCustomers(await stack.receiver.open(1, "quick"));
    const half = sustainedRate / 2;
    await timeAt(stack, customers, half, measuredSeconds / 5);
    const loaded = await timeAt(stack, customers, half, measuredSeconds, `at ${whole(half)} a second`);
    return [...(await timeAt(stack, customers, idleRate, measuredSeconds)), ...loaded];
  },
};

export const hanging = {
  rows: latencyRows("Beside 100 hanging customers"),
  async measure(stack) {
    const healthy = await stack.addCustomers(await stack.receiver.open(1, "quick"));
    const stuck = await stack.addCustomers(await stack.receiver.open(scaled(100), "hanging"));
    await stack.parts.worker.kill();
    await stack.parts.worker.start("hanging");
    await timeAt(stack, healthy, 100, measuredSeconds / 5);
    return withTraffic(stack, async (noise) => {
      await noise.flood(stuck, () => noise.tally.expected < 10 * stuck.length);
      return withTraffic(stack, async (traffic) => {
        await Promise.all([
          steadily(noise, stuck, stuck.length, measuredSeconds),
          steadily(traffic, healthy, idleRate, measuredSeconds),
        ]);
        await traffic.waitUntil(() => traffic.outstanding() === 0, measuredSeconds);
        const { expected } = traffic.tally;
        const late = traffic.outstanding();
        const note = `${late} of ${expected} had not arrived ${measuredSeconds} s after the last emit`;
        return latencyFigures(traffic, late > 0 ? note : undefined);
      });
    });
  },
};
