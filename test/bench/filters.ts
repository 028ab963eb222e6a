// The time that an emit adds to a transaction. Each event has one delivery, with filters or without.
import { emit } from "@weave-outbox/emit";
import { medians } from "./rig/figures.ts";
import { judge } from "./rig/report.ts";
import { withRig } from "./rig/rig.ts";
import { withWriters, writeFor } from "./rig/writers.ts";

const regions = 64;

export default () =>
  withRig(async (rig) => {
    const transaction = (filters) => () =>
      rig.withWeave(async (weave) => {
        for (const filter of filters)
          await weave.subscribeByUrl(rig.receiver, { event_types: ["order.paid"], filter });
        let n = 0;
        const data = () => ({
          id: n,
          region: `region-${n++ % regions}`,
          total: 250,
          customer: { tier: "gold" },
        });
        const emitIn = (client) =>
          filters.length > 0 && emit(client, { scope: weave.scope, type: "order.paid", data: data() });
        const { rate } = await withWriters(
          { db: weave.db, emitIn },
          1,
          async (all) => (await writeFor(0.5, all)) && writeFor(2.5, all),
        );
        return { µs: 1e6 / rate };
      });
    const { none, unfiltered, filtered } = await medians(5, {
      none: transaction([]),
      unfiltered: transaction([undefined]),
      filtered: transaction(
        Array.from({ length: regions }, (_, n) => ({ region: `region-${n}`, total: { $gte: 100 } })),
      ),
    });
    judge(
      "Time added by 64 filtered subscriptions, against one unfiltered",
      (filtered.µs - none.µs) / (unfiltered.µs - none.µs),
      "<=",
      2,
    );
  });
