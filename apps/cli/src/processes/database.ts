import { visibleText } from "@weave-outbox/core/visible-text";
import { bootstrap, Database, migrate, parseScopeNames, type ScopeNames } from "@weave-outbox/store";
import { checkNeighbours } from "../doctor/neighbour-checks.ts";
import { UsageError } from "../failure.ts";
import { ownerSettings } from "./owner-settings.ts";

export async function runMigrate(): Promise<void> {
  const url = ownerSettings().databaseUrl;
  const { applied } = await migrate(url, { report: console.log });
  console.log("The schema is up to date.");
  if (applied.length === 0) return;
  for (const note of await notesOnNeighbours(url)) console.log(`\n${visibleText(note)}`);
}

/** What a change to the schema means for the database's backups, replication and other logins. */
export async function notesOnNeighbours(url: string): Promise<string[]> {
  const db = new Database({ url, role: "owner", poolSize: 1 });
  const findings = await checkNeighbours(db).finally(() => db.close());
  return findings.map(({ detail, remedy = "" }) => `${detail}. ${remedy}`.trim());
}

export function readScopeFlag(text: string): ScopeNames {
  const names = parseScopeNames(text);
  if (!names) throw new UsageError("--scope takes three names, such as acme/shop/live.");
  return names;
}

export async function runBootstrap({ scope, output }: { scope: string; output: string }): Promise<void> {
  const names = readScopeFlag(scope);
  const made = await bootstrap(ownerSettings().databaseUrl, names);
  const lines = Object.entries(made).map(([field, value]) => `${field.padEnd(16)}${value}`);
  console.log(
    output === "json"
      ? JSON.stringify(made)
      : `${lines.join("\n")}\n\nKeep the token: it is not shown again.`,
  );
}
