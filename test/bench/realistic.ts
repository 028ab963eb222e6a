import { bossBatches, contenders, graphileBatches, weave, withHistory } from "./peers/contenders.ts";
import { fastest, medians } from "./rig/figures.ts";
import { compare } from "./rig/report.ts";
import { withRig } from "./rig/rig.ts";

const tunings = {
  [graphileBatches]: { concurrency: 2_000, batch: 8_000 },
  // A batch ends with its slowest answer, so it takes many at once to keep sending.
  [bossBatches]: { concurrency: 100, batch: 2_000, fetchers: 16 },
};

export default () =>
  withRig(async (rig) => {
    const urls = (await rig.receiver.listen(1_000)).map((origin) => `${origin}/realistic`);
    const results = await medians(1, contenders(rig, { count: 200_000, urls }, tunings));
    compare("Realistic drain", results[weave].rate, "/s", fastest(results, withHistory));
  });
