import { cpus, totalmem } from "node:os";

const benchmarks = [
  "drain",
  "noisy",
  "tenants",
  "slow",
  "scrape",
  "housekeeping",
  "lists",
  "console",
  "snapshot",
];
const chosen = process.argv.slice(2);
if (chosen.length === 0 || chosen.some((name) => !benchmarks.includes(name))) {
  console.error(`Usage: npm run bench -- ${benchmarks.join("|")} ...`);
  process.exit(2);
}

console.log(
  `${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`,
);
for (const name of chosen) {
  console.log(`\n== ${name}`);
  await (await import(`./${name}.ts`)).default();
}
