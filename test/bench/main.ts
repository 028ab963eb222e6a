import { cpus, totalmem } from "node:os";
import { markdownTable } from "./rig/report.ts";

const inTable = [
  "drain",
  "realistic",
  "sustained",
  "http-emit",
  "transaction-emit",
  "latency",
  "shapes",
  "verify",
];
const others = [
  "stress",
  "growth",
  "bulk",
  "cli",
  "products",
  "baseline",
  "embedded",
  "import",
  "filters",
  "everyday",
  "storage",
  "tuning",
  "noisy",
  "tenants",
  "slow",
  "scrape",
  "housekeeping",
  "lists",
  "search",
  "console",
  "snapshot",
  "upgrade",
];

const chosen = process.argv.slice(2);
if (chosen.some((name) => ![...inTable, ...others].includes(name))) {
  console.error(
    `Usage: npm run bench -- [NAME ...]\nThe table, and the default: ${inTable.join(" ")}\nOthers: ${others.join(" ")}`,
  );
  process.exit(2);
}

console.log(
  `${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`,
);
for (const name of chosen.length > 0 ? chosen : inTable) {
  console.log(`\n== ${name}, at ${Math.round(process.uptime())} s`);
  await (await import(`./${name}.ts`)).default();
}
console.log(`\n${markdownTable()}`);
