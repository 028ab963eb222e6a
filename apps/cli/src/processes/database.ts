import { visibleText } from "@weave-outbox/core/visible-text";
import { loadSettings } from "@weave-outbox/runtime";
import { bootstrap, Database, migrate, parseScopeNames, type ScopeNames } from "@weave-outbox/store";
import { checkNeighbours } from "../doctor/neighbour-checks.ts";
import { UsageError } from "../failure.ts";

export async function runMigrate(): Promise<void> {
  const url = loadSettings(process.env).databaseUrl;
  const { applied } = await migrate(url, { report: console.log });
  console.log("The schema is up to date.");
  if (applied.length === 0) return;
  const db = new Database({ url, role: "owner", poolSize: 1 });
  const findings = await checkNeighbours(db).finally(() => db.close());
  for (const { detail, remedy = "" } of findings)
    console.log(`\n${visibleText(`${detail}. ${remedy}`.trim())}`);
}

export function readScopeFlag(text: string): ScopeNames {
  const names = parseScopeNames(text);
  if (!names) throw new UsageError("--scope takes three names, such as acme/shop/live.");
  return names;
}

export async function runBootstrap({ scope, output }: { scope: string; output: string }): Promise<void> {
  const names = readScopeFlag(scope);
  const made = await bootstrap(loadSettings(process.env).databaseUrl, names);
  const lines = Object.entries(made).map(([field, value]) => `${field.padEnd(16)}${value}`);
  console.log(
    output === "json"
      ? JSON.stringify(made)
      : `${lines.join("\n")}\n\nKeep the token: it is not shown again.`,
  );
}
