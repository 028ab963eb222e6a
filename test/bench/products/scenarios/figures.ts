import { percentile } from "../../rig/figures.ts";

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value, name)]));

/** A figure that is the sum over a stack's parts. */
export const total = (byPart) => ({ value: Object.values(byPart).reduce((a, b) => a + b), byPart });

/** Microseconds of CPU for each delivery, between two readings. */
export const cpuEach = (before, after, deliveries) =>
  total(mapValues(after, (used, name) => (used - before[name]) / deliveries));

export const throttling = ({ throttled }) => (throttled > 0 ? "its API's rate limit was reached" : undefined);

export const latencyRows = (title) =>
  ["p50", "p99"].map((which) => ({ title: `${title}, ${which}`, unit: " ms", better: "lower" }));

/** An event that is still on its way counts with its time so far, which makes the figure a lower bound. */
export function latencyFigures({ tally, waitingMs }, note?) {
  const waiting = waitingMs();
  const all = [...tally.latencies, ...waiting];
  return [0.5, 0.99].map((fraction) => {
    const value = percentile(all, fraction);
    return { value, atLeast: waiting.some((ms) => ms <= value), note: note ?? throttling(tally) };
  });
}
