import {
  ceiling,
  contenders,
  graphileNone,
  graphileRows,
  quickTunings,
  weave,
  withHistory,
} from "./peers/contenders.ts";
import { fastest, medians } from "./rig/figures.ts";
import { compare } from "./rig/report.ts";
import { withRig } from "./rig/rig.ts";

const count = 100_000;

async function drain(rig, scenario, rounds, work) {
  const results = await medians(rounds, contenders(rig, { count, ...work }, quickTunings));
  const against = (names) => compare(scenario, results[weave].rate, "/s", fastest(results, names));
  against([ceiling]);
  against(withHistory);
  against([graphileNone]);
  against([graphileRows]);
}

export default () =>
  withRig(async (rig) => {
    const urls = [`${rig.receiver.url}/hook`];
    const [secure] = await rig.receiver.listen(1, true);
    await drain(rig, "Drain", 3, { urls });
    await drain(rig, "Drain over TLS", 1, { urls: [`${secure}/hook`] });
  });
