// This build against another, in alternating rounds. Each runs on its own copy of the rig, so any release will do.
import path from "node:path";
import { pathToFileURL } from "node:url";
import { medians, now } from "./rig/figures.ts";
import { judge } from "./rig/report.ts";

const count = 100_000;

async function loadRig(root) {
  const names = ["rig", "draining", "seeding", "systems", "writers", "http-load"];
  const modules = names.map((name) => import(new URL(`test/bench/rig/${name}.ts`, root).href));
  return Object.assign({}, ...(await Promise.all(modules)));
}

const inTransactions = (writers) => (build, rig) =>
  build.systems.Weave(rig, { path: "/hook" }, (system) =>
    build.withWriters(
      system,
      writers,
      async (all) => (await build.writeFor(0.7, all)) && build.writeFor(3, all),
    ),
  );

const scenarios = {
  "Drain on a reviewed connection": (build, rig) =>
    build.drainWeave(rig, { count, urls: [`${rig.receiver.url}/hook`] }),
  "Drain by URL, 1,000 customers": (build, rig) =>
    build.drainWeave(rig, { count, urls: Array(1_000).fill(`${rig.receiver.url}/hook`) }),
  "HTTP emit, 64 clients": (build, rig) =>
    build.systems.Weave(rig, { path: "/hook" }, async ({ api }) => {
      const emitFor = (endsAt) => build.emitOverHttp(api, () => now() < endsAt);
      await emitFor(now() + 2_000);
      const startedAt = now();
      return { rate: (1000 * (await emitFor(startedAt + 4_000))) / (now() - startedAt) };
    }),
  "Emit in a transaction, 1 writer": inTransactions(1),
  "Emit in a transaction, 32 writers": inTransactions(32),
};

export default async function baseline() {
  const folder = process.env.WEAVE_BENCH_BASELINE;
  if (!folder)
    throw new Error("Set WEAVE_BENCH_BASELINE to the folder of another build, with its tests installed.");
  const ours = await loadRig(new URL("../../", import.meta.url));
  const theirs = await loadRig(pathToFileURL(path.resolve(folder) + path.sep));
  await ours.withRig((ourRig) =>
    theirs.withRig(async (theirRig) => {
      for (const [name, measure] of Object.entries(scenarios)) {
        if (!name.includes(process.env.BENCH_ONLY ?? "")) continue;
        const results = await medians(3, {
          "this build": () => measure(ours, ourRig),
          baseline: () => measure(theirs, theirRig),
        });
        judge(`${name}, against the baseline`, results["this build"].rate / results.baseline.rate, ">=", 1);
      }
    }),
  );
}
