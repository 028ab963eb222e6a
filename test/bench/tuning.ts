import { peers } from "./peers/contenders.ts";
import { drainPeer } from "./peers/measure.ts";
import { medians } from "./rig/figures.ts";
import { withRig } from "./rig/rig.ts";

/** None holds more than 10,000 jobs at once. */
const sizes = {
  ceiling: [{ concurrency: 32 }, { concurrency: 128 }, { concurrency: 512 }],
  "graphile-worker": [
    { concurrency: 64, batch: 1_000 },
    { concurrency: 256, batch: 2_500 },
    { concurrency: 256, batch: 9_000 },
    { concurrency: 1_000, batch: 9_000 },
  ],
  "pg-boss": [
    { concurrency: 64, batch: 1_000, fetchers: 2 },
    { concurrency: 64, batch: 5_000, fetchers: 2 },
    { concurrency: 256, batch: 5_000, fetchers: 2 },
    { concurrency: 64, batch: 3_300, fetchers: 3 },
  ],
};

export default () =>
  withRig(async (rig) => {
    const work = { count: 60_000, urls: [`${rig.receiver.url}/hook`] };
    for (const [name, [peer, history]] of Object.entries(peers)) {
      console.log(name);
      const tries = sizes[peer].map((size) => [
        JSON.stringify(size),
        () => drainPeer(rig, work, peer, history, size),
      ]);
      await medians(1, Object.fromEntries(tries));
    }
  });
