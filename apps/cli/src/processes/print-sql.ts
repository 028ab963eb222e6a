import { type PrintOptions, printMigration } from "@weave-outbox/store";
import { readScopeFlag } from "./database.ts";
import { ownerSettings } from "./owner-settings.ts";

export interface PrintFlags {
  from?: string;
  withSteps?: boolean;
  scope?: string;
  appLogin?: string;
}

export async function runPrintSql({ from, withSteps, scope, appLogin }: PrintFlags): Promise<void> {
  const { sql, stepsLeft } = await printMigration({
    from: startingPoint(from),
    withSteps,
    scope: scope === undefined ? undefined : readScopeFlag(scope),
    emitter: appLogin,
  });
  process.stdout.write(sql);
  if (stepsLeft.length > 0) {
    console.error(
      `This SQL leaves ${stepsLeft.length} steps that run outside a transaction. Run \`weave migrate\` after it, or add --with-steps if the database is small.`,
    );
  }
}

function startingPoint(from: string | undefined): PrintOptions["from"] {
  if (from === undefined) return undefined;
  return from === "database" ? { databaseUrl: ownerSettings().databaseUrl } : { release: from };
}
