import { randomInt } from "node:crypto";
import { Command, InvalidArgumentError, Option } from "commander";
import { brokenIn, runFaults } from "./run.ts";
import { safeguards } from "./safeguards.ts";

function wholeNumber(text) {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("Give a whole number.");
  return Number(text);
}

async function run(options) {
  console.log(`Seed ${options.seed}`);
  const report = await runFaults({
    ...options,
    onFault: ({ name, count, events, requests }) =>
      console.log(
        `${process.uptime().toFixed(0)} s, ${events} events, ${requests} requests, fault ${count}: ${name}`,
      ),
  });
  const { breaches, ...counts } = report;
  console.log(counts);
  for (const [name, rows] of Object.entries(breaches))
    console.log(rows.length > 0 ? "BROKEN" : "held  ", name);
  const broken = brokenIn(report);
  if (Object.keys(broken).length === 0) return;
  console.dir(broken, { depth: null });
  process.exitCode = 1;
}

// Exiting, unlike dying of the signal, ends the processes that the run started.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

const program = new Command("npm run faults --");
program
  .command("run", { isDefault: true })
  .description("inject faults under load, then check every invariant")
  .option("--seed <number>", "chooses the faults and the load", wholeNumber, randomInt(1e6))
  .option("--events <number>", "go on until this many emits are acknowledged", wholeNumber, 50_000)
  .option("--faults <number>", "and until this many faults are injected", wholeNumber, 30)
  .option("--max-seconds <number>", "stop the faults after this long, even if short of those", wholeNumber)
  .addOption(
    new Option("--without <safeguard>", "remove it, to see the checker fail").choices(
      Object.keys(safeguards),
    ),
  )
  .action(run);
program
  .command("memory")
  .description("flood the API and drain large events, each with a 256 MB heap")
  .action(async () => (await import("./memory.ts")).default());
await program.parseAsync();
