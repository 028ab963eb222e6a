import {
  bossBatches,
  ceiling,
  contenders,
  graphileBatches,
  quickTunings,
  weave,
  withHistory,
} from "./peers/contenders.ts";
import { fastest, medians } from "./rig/figures.ts";
import { compare } from "./rig/report.ts";
import { withRig } from "./rig/rig.ts";

const holding = (concurrency, batch) => ({
  [ceiling]: { concurrency },
  [graphileBatches]: { concurrency: 2 * concurrency, batch },
  [bossBatches]: { concurrency, batch: batch / 2, fetchers: 2 },
});

export default () =>
  withRig(async (rig) => {
    const { url } = rig.receiver;
    const fan = Array.from({ length: 64 }, (_, n) => `${url}/fan/${n}`);
    const quick = Object.fromEntries([ceiling, ...withHistory].map((name) => [name, quickTunings[name]]));
    for (const [scenario, work, tunings] of [
      ["Fan-out to 64 subscriptions", { count: 96_000, urls: fan, fanOut: true }, quick],
      ["Bodies of 20 kB", { count: 30_000, bytes: 20_000, urls: [`${url}/hook`] }, holding(64, 1_000)],
      ["Bodies of 1 MiB", { count: 800, bytes: 2 ** 20, urls: [`${url}/hook`] }, holding(8, 32)],
    ]) {
      const results = await medians(1, contenders(rig, work, tunings));
      compare(scenario, results[weave].rate, "/s", fastest(results, withHistory));
      compare(scenario, results[weave].rate, "/s", fastest(results, [ceiling]));
    }
  });
