import { loadSettings } from "@weave-outbox/runtime";
import { alternate, judge, median, whole } from "./figures.ts";
import { drainBacklog, seedCustomers, withRig } from "./rig.ts";

const deliveries = 80_000;
const latencySeconds = 0.2;

export default () =>
  withRig(async ({ withWeave, receiver }) => {
    const drain = (receivers) => () =>
      withWeave(async (weave) => {
        const customers = await seedCustomers(weave, weave.tenant_id, receivers, `${receiver.url}/slow`);
        return (await drainBacklog(weave, receiver, customers, deliveries / receivers)).rate;
      });
    const slots = loadSettings({ WEAVE_DATABASE_URL: "postgres://" }).dispatch.maxInFlight;
    const rates = await alternate(1, { 1: drain(1), 20: drain(20) });
    for (const [receivers, [rate]] of Object.entries(rates)) {
      console.log(
        `${receivers} receiver(s) taking 200 ms: ${whole(rate)}/s, of ${whole(slots / latencySeconds)} that ${slots} slots allow`,
      );
    }
    judge("share of slots / latency, 20 receivers", median(rates[20]) / (slots / latencySeconds), ">=", 0.8);
  });
