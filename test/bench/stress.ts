// Our own drain, against itself under harder conditions.
import { once } from "node:events";
import { connect } from "../harness/index.ts";
import { drainQueue, drainWeave, queueWork } from "./rig/draining.ts";
import { alternate, median, medians, now } from "./rig/figures.ts";
import { compare, judge } from "./rig/report.ts";
import { forkScript, withRig } from "./rig/rig.ts";

async function roundTripMs(url) {
  const client = await connect(url);
  const timed = async () => {
    const startedAt = now();
    await client.query("select");
    return now() - startedAt;
  };
  return median((await alternate(101, { timed }).finally(() => client.end())).timed);
}

export default () =>
  withRig(async (rig) => {
    const work = { count: 300_000, urls: [`${rig.receiver.url}/hook`] };
    const proxy = forkScript("rig/distance-process.ts", { DATABASE_PORT: new URL(rig.serverUrl).port });
    const [port] = await once(proxy, "message");
    const distant = (url) => Object.assign(new URL(url), { port }).href;
    const addedMs = (await roundTripMs(distant(rig.serverUrl))) - (await roundTripMs(rig.serverUrl));
    console.log(`  the proxy adds ${addedMs.toFixed(1)} ms to a round trip`);

    const { plain, far, four } = await medians(1, {
      far: () =>
        rig.withWeave(async (weave) => {
          await queueWork(weave, work);
          return drainQueue(rig, weave, { ...work, databaseUrl: distant(weave.db.url) });
        }),
      plain: () => drainWeave(rig, work),
      four: () => drainWeave(rig, { ...work, dispatchers: 4 }),
    });
    await proxy.end();
    compare("2 ms more round trip to the database", far.rate, "/s", ["our own drain", plain.rate]);
    compare("Four dispatchers", four.rate, "/s", ["one dispatcher", plain.rate]);
    judge("duplicates from four dispatchers", four.duplicates, "<=", 0);
  });
