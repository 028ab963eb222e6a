import { drainQueue, queueWork } from "./rig/draining.ts";
import { medians } from "./rig/figures.ts";
import { judge } from "./rig/report.ts";
import { withRig } from "./rig/rig.ts";

const count = Number(process.env.BENCH_DELIVERIES ?? 100_000);

/** The same backlog, drained by `weave dispatcher` and by an otherwise idle application that runs the library. */
export default () =>
  withRig(async (rig) => {
    const work = { count, urls: [`${rig.receiver.url}/hook`] };
    const drainBy = (starter) => () =>
      rig.withWeave(async (weave) => {
        await queueWork(weave, work);
        return drainQueue(rig, { ...weave, startDispatcher: weave[starter] }, work);
      });
    const { daemon, library } = await medians(5, {
      daemon: drainBy("startDispatcher"),
      library: drainBy("startEmbeddedDispatcher"),
    });
    judge("Drain by the library, against the daemon", library.rate / daemon.rate, ">=", 0.9);
  });
