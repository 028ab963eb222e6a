import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../harness/index.ts";
import { check } from "./checker.ts";
import { diceFor } from "./dice.ts";
import { severeTrack, tracks } from "./faults.ts";
import { Load } from "./load.ts";
import { replayTheRest, restoreSettings } from "./remedies.ts";
import { safeguards } from "./safeguards.ts";
import { lasting, subscribe } from "./subscriptions.ts";
import { startSystem } from "./system.ts";

const recovery = { timeoutMs: 90_000, intervalMs: 200 };
const longRunEvents = 50_000;

/** Runs each track's faults once in a seeded order, and then again and again until there has been enough. */
async function injectFaults(system, load, chosen, { seed, events, faults, maxSeconds, onFault }) {
  const deadline = performance.now() + 1000 * maxSeconds;
  const injected = {};
  let count = 0;
  let failed = false;
  const isEnough = () =>
    failed || performance.now() > deadline || (count >= faults && load.acknowledged >= events);
  const outcomes = await Promise.allSettled(
    chosen.map(async (track, index) => {
      const dice = diceFor(seed, `track-${index}`);
      for (let round = 0; round === 0 || !isEnough(); round++) {
        for (const name of dice.shuffle(Object.keys(track.faults))) {
          const restUntil = performance.now() + (round === 0 ? dice.between(300, 1_000) : track.restMs);
          while (performance.now() < restUntil && (round === 0 || !isEnough())) await sleep(50);
          if (round > 0 && isEnough()) return;
          await track.faults[name](system, dice, load).catch((error) => {
            failed = true;
            throw error;
          });
          injected[name] = (injected[name] ?? 0) + 1;
          onFault({ name, count: ++count, events: load.acknowledged, requests: system.receivers.arrivals() });
        }
      }
    }),
  );
  for (const { status, reason } of outcomes) if (status === "rejected") throw reason;
  return injected;
}

/**
 * Gives the system time to finish its work, with no help, and only then replays what the faults held back.
 * What it leaves undone is for the checker to report.
 */
async function awaitRecovery(system) {
  const { pool, replicas, evidence } = system;
  const isDrained = async () => (await pool.query("select from weave.queue limit 1")).rowCount === 0;
  const drains = () => eventually(isDrained, recovery).catch(() => false);
  await restoreSettings(system);
  // A replayed incident has one attempt, which a busy machine can still time out.
  let replays = 0;
  while ((await drains()) && replays++ < 3 && (await replayTheRest(system)) > 0);
  await Promise.all(
    replicas.map(async (replica, index) => {
      const isReady = async () => (await replica.read("/health/ready")).ok;
      await eventually(isReady, recovery).catch(() => evidence.unready.push(`replica ${index}`));
      await replica
        .read("/metrics")
        .then(async (response) => evidence.metrics.push(await response.text()))
        .catch(() => evidence.unready.push(`metrics of replica ${index}`));
    }),
  );
  await Promise.all(replicas.map((replica) => replica.stop()));
}

/** At least this many events and faults, then the checker's report. `without` names a safeguard to remove. */
export async function runFaults({
  seed,
  events,
  faults,
  maxSeconds = Infinity,
  without = undefined,
  onFault = (_fault) => {},
}) {
  const undo = [];
  try {
    const system = await startSystem(seed, (step) => undo.unshift(step));
    const isLong = events >= longRunEvents;
    await safeguards[without]?.remove(system.pool);
    const chosen = safeguards[without]?.tracks ?? [
      ...Object.values(tracks),
      ...(isLong ? [severeTrack] : []),
    ];
    for (const [name, plan] of Object.entries(lasting)) await subscribe(system, name, plan);

    const load = new Load(system);
    const startedAt = performance.now();
    load.start({ seed, batchSize: isLong ? 600 : 10, inTransaction: without !== "transaction" });
    const injected = await injectFaults(system, load, chosen, {
      seed,
      events,
      faults,
      maxSeconds,
      onFault,
    }).finally(() => load.stop());
    const calmAt = performance.now();
    await awaitRecovery(system);
    const seconds = {
      "under faults": (calmAt - startedAt) / 1000,
      recovering: (performance.now() - calmAt) / 1000,
    };
    return { injected, seconds, ...(await check(system)) };
  } finally {
    for (const step of undo) await step();
  }
}

export function brokenIn({ breaches }) {
  return Object.fromEntries(
    Object.entries(breaches)
      .filter(([, rows]) => rows.length > 0)
      .map(([name, rows]) => [name, { count: rows.length, examples: rows.slice(0, 3) }]),
  );
}
