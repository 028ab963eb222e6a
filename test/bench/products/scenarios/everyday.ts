import { eventually } from "../../../harness/index.ts";
import { eventBytes, meanGapSeconds } from "../../everyday/traffic.ts";
import { seededRandom } from "../../rig/sample-data.ts";
import { measuredSeconds, scaled } from "../terms.ts";
import { forSeconds, withTraffic } from "../traffic.ts";
import { cpuEach } from "./figures.ts";

/** A product that skipped verification would look cheaper than it is. */
async function requireVerification(stack) {
  const [customer] = await stack.addCustomers(await stack.receiver.open(1, "quick", "untrusted"));
  const failedHandshakes = async () => (await stack.receiver.counts()).failedHandshakes;
  const before = await failedHandshakes();
  await withTraffic(stack, async ({ emit, outstanding }) => {
    await emit(customer);
    await eventually(async () => outstanding() === 0 || (await failedHandshakes()) > before);
    if (outstanding() === 0)
      throw new Error("It delivered to an endpoint whose certificate it should not trust.");
  });
}

export const everyday = {
  rows: [{ title: "Everyday HTTPS, CPU for each delivery", unit: " µs", better: "lower" }],
  async measure(stack) {
    const customers = await stack.addCustomers(await stack.receiver.open(scaled(1_000), "quick", "trusted"));
    await stack.analyze();
    const gapMs = (1000 * meanGapSeconds) / customers.length;
    const random = seededRandom();

    async function measureTraffic({ pace, allArrive }) {
      await pace(
        (n) => customers[n],
        () => (gapMs * measuredSeconds) / meanGapSeconds / 2,
        (sent) => sent < customers.length,
      );
      await allArrive();
      const [cpu, before] = [stack.cpu(), await stack.receiver.counts()];
      const { length } = await pace(
        () => customers[Math.floor(random() * customers.length)],
        () => -Math.log(random()) * gapMs,
        forSeconds(2 * measuredSeconds),
      );
      await allArrive();
      const figure = cpuEach(cpu, stack.cpu(), length);
      const handshakes = (await stack.receiver.counts()).handshakes - before.handshakes;
      return { ...figure, note: `${(handshakes / length).toFixed(2)} handshakes a delivery` };
    }
    const figure = await withTraffic(stack, measureTraffic, { bytes: eventBytes });
    await requireVerification(stack);
    return [figure];
  },
};
