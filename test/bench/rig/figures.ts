export const percentile = (values, fraction) =>
  values.toSorted((a, b) => a - b)[Math.ceil(fraction * values.length) - 1];
export const median = (values) => percentile(values, 0.5);
export const whole = (value) => Math.round(value).toLocaleString("en-US");

/** A clock that processes on one machine share. */
export const now = () => Number(process.hrtime.bigint()) / 1e6;

/** Takes each measurement `rounds` times, reversing their order every round. Answers all the results by name. */
export async function alternate(rounds, measurements) {
  const results = Object.fromEntries(Object.keys(measurements).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    const names = Object.keys(measurements);
    for (const name of round % 2 ? names.reverse() : names) results[name].push(await measurements[name]());
  }
  return results;
}

/** Like `alternate`, for measurements that answer named figures. Prints and answers the median of each. */
export async function medians(rounds, measurements) {
  const results = await alternate(Number(process.env.BENCH_ROUNDS ?? rounds), measurements);
  const summary = Object.fromEntries(
    Object.entries(results).map(([name, runs]) => [
      name,
      Object.fromEntries(Object.keys(runs[0]).map((key) => [key, median(runs.map((run) => run[key]))])),
    ]),
  );
  for (const [name, figures] of Object.entries(summary)) {
    const shown = Object.entries(figures).map(([key, value]) => `${key} ${rounded(value)}`);
    const rates = results[name].map(({ rate }) => rate && whole(rate)).join(" ");
    console.log(`  ${name}: ${shown.join(", ")}${"rate" in figures ? ` (${rates})` : ""}`);
  }
  return summary;
}

export const rounded = (value) => (value >= 100 ? whole(value) : `${Number(value.toPrecision(3))}`);

/** The name and the rate of the quickest of these. */
export function fastest(summary, names) {
  return names.map((name) => [name, summary[name].rate]).sort((a, b) => b[1] - a[1])[0];
}
