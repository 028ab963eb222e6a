import { execFileSync } from "node:child_process";
import { tmpdir } from "node:os";
import path from "node:path";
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

/** Every process started meanwhile runs on Node 24, and the peers at their newest majors. */
async function onNewest(work) {
  const folder = path.join(tmpdir(), "weave-bench-newest");
  execFileSync("npm", ["install", "--prefix", folder, "node@24", "graphile-worker@0.18", "pg-boss@12"], {
    stdio: "ignore",
  });
  const { execPath } = process;
  process.execPath = path.join(folder, "node_modules/.bin/node");
  process.env.PEER_FOLDER = folder;
  try {
    await work();
  } finally {
    process.execPath = execPath;
    delete process.env.PEER_FOLDER;
  }
}

export default () =>
  withRig(async (rig) => {
    const urls = [`${rig.receiver.url}/hook`];
    const [secure] = await rig.receiver.listen(1, true);
    await drain(rig, "Drain", 3, { urls });
    await drain(rig, "Drain over TLS", 1, { urls: [`${secure}/hook`] });
    await onNewest(() => drain(rig, "Drain, against the newest majors", 1, { urls }));
  });
