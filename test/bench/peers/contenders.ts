import { drainWeave } from "../rig/draining.ts";
import { drainPeer } from "./measure.ts";

export const weave = "Weave";
export const ceiling = "no database";
export const graphileNone = "graphile-worker, no history";
export const graphileRows = "graphile-worker, attempts by the row";
export const graphileBatches = "graphile-worker, batched attempts";
export const bossBatches = "pg-boss, batched attempts";
export const withHistory = [graphileBatches, bossBatches];

export const peers = {
  [ceiling]: ["ceiling", "none"],
  [graphileNone]: ["graphile-worker", "none"],
  [graphileRows]: ["graphile-worker", "row"],
  [graphileBatches]: ["graphile-worker", "batch"],
  [bossBatches]: ["pg-boss", "batch"],
};

/** The best sizes that `npm run bench -- tuning` found for small bodies and one quick receiver. */
export const quickTunings = {
  [ceiling]: { concurrency: 128 },
  [graphileNone]: { concurrency: 256, batch: 9_000 },
  [graphileRows]: { concurrency: 1_000, batch: 9_000 },
  [graphileBatches]: { concurrency: 1_000, batch: 9_000 },
  [bossBatches]: { concurrency: 64, batch: 5_000, fetchers: 2 },
};

/** A drain of the same workload by Weave and by each peer that has a tuning. */
export function contenders(rig, work, tunings) {
  const drains = Object.entries(tunings).map(([name, tuning]) => [
    name,
    () => drainPeer(rig, work, ...peers[name], tuning),
  ]);
  return { [weave]: () => drainWeave(rig, work), ...Object.fromEntries(drains) };
}
