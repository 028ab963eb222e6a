// Runs the chosen scenarios on each stack, and saves every result as it comes.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { allContenders, chosenContenders, chosenScenarios } from "./choices.ts";
import { chart, summary, tables } from "./report.ts";
import { scenarios } from "./scenarios/index.ts";
import { startStack } from "./stack/stack.ts";
import { measuredSeconds, scale } from "./terms.ts";

const limitSeconds = { own: 120 + 6 * measuredSeconds, shared: 900 };
const folder = path.resolve(process.env.BENCH_RESULTS);
const resultsFile = path.join(folder, "results.json");
mkdirSync(folder, { recursive: true });
const results = existsSync(resultsFile) ? JSON.parse(readFileSync(resultsFile, "utf8")) : {};

function save({ label }, name, result) {
  results[label] = { ...results[label], [name]: { ...result, scale } };
  writeFileSync(resultsFile, JSON.stringify(results, null, 2));
  console.log(`${Math.round(process.uptime())} s  ${label}, ${name}: ${summary(scenarios[name], result)}`);
}

const sustainedRateOf = ({ label }) => results[label]?.sustained?.figures?.[0].value;

async function measure(contender, name, stack) {
  const { measure, needsSustainedRate, isShared } = scenarios[name];
  const rate = sustainedRateOf(contender);
  if (needsSustainedRate && !rate) throw new Error("It is sized by the sustained rate, and there is none.");
  const limit = limitSeconds[isShared ? "shared" : "own"];
  const timeOut = sleep(1000 * limit, undefined, { ref: false }).then(() => {
    throw new Error(`It did not end within ${limit} s.`);
  });
  const figures = await Promise.race([measure(stack, rate), timeOut]);
  const { badSignatures } = await stack.receiver.counts();
  if (badSignatures > 0) throw new Error(`${badSignatures} requests had a wrong signature.`);
  return figures;
}

/** Scenarios share a stack until one fails, since that may leave work behind. */
async function runInTurn(contender, names, whenStarted = () => {}) {
  let stack;
  for (const name of names) {
    try {
      stack ??= await startStack(contender, folder).finally(whenStarted);
      save(contender, name, { figures: await measure(contender, name, stack) });
    } catch (error) {
      save(contender, name, { failure: error.message });
      await stack?.stop();
      stack = undefined;
    }
  }
  await stack?.stop();
}

/** No stack begins until all have started, which takes the whole machine. */
async function runTogether(contenders, name) {
  let starting = contenders.length;
  async function allStarted() {
    starting--;
    while (starting > 0) await sleep(100);
  }
  await Promise.all(contenders.map((contender) => runInTurn(contender, [name], allStarted)));
}

const [contenders, names] = [chosenContenders(), chosenScenarios()];
console.log(`Results and logs are in ${folder}`);
for (const contender of contenders) {
  const own = names.filter((name) => !scenarios[name].isShared);
  const lacksRate = own.some((name) => scenarios[name].needsSustainedRate) && !sustainedRateOf(contender);
  await runInTurn(contender, lacksRate ? [...new Set(["sustained", ...own])] : own);
}
for (const name of names.filter((each) => scenarios[each].isShared)) await runTogether(contenders, name);

const isWhole = allContenders.every(({ label }) =>
  Object.keys(scenarios).every((name) => results[label]?.[name]?.scale === 1),
);
const chartFile = isWhole
  ? new URL("../../../docs/images/products.svg", import.meta.url)
  : path.join(folder, "products.svg");
writeFileSync(chartFile, chart(results));
writeFileSync(path.join(folder, "tables.md"), tables(results));
console.log(`\n${tables(results)}\nThe chart is ${chartFile}`);
process.exit();
