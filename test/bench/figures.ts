export const percentile = (values, fraction) =>
  values.toSorted((a, b) => a - b)[Math.ceil(fraction * values.length) - 1];
export const median = (values) => percentile(values, 0.5);
export const whole = (value) => Math.round(value).toLocaleString("en-US");

/** A clock that processes on one machine share. */
export const now = () => Number(process.hrtime.bigint()) / 1e6;

export function judge(what, value, comparison, target) {
  const met = comparison === ">=" ? value >= target : value <= target;
  console.log(`${met ? "met   " : "MISSED"}  ${what}: ${value.toFixed(2)} (target ${comparison} ${target})`);
}

/** Takes each measurement `rounds` times, reversing their order every round. Answers all the results by name. */
export async function alternate(rounds, measurements) {
  const results = Object.fromEntries(Object.keys(measurements).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    const names = Object.keys(measurements);
    for (const name of round % 2 ? names.reverse() : names) results[name].push(await measurements[name]());
  }
  return results;
}
