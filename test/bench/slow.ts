import { loadSettings } from "@weave-outbox/runtime";
import { drainBacklog } from "./rig/draining.ts";
import { alternate, median, whole } from "./rig/figures.ts";
import { judge } from "./rig/report.ts";
import { withRig } from "./rig/rig.ts";
import { seedCustomers } from "./rig/seeding.ts";

const deliveries = 80_000;
const latencySeconds = 0.2;

export default () =>
  withRig(async (rig) => {
    const { withWeave, receiver } = rig;
    const drain = (receivers) => () =>
      withWeave(async (weave) => {
        const customers = await seedCustomers(weave, weave.tenant_id, receivers, `${receiver.url}/slow`);
        return (await drainBacklog(rig, weave, customers, deliveries / receivers)).rate;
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
