import { visibleText } from "@weave-outbox/core/visible-text";
import { loadSettings, SettingError, type Settings } from "@weave-outbox/runtime";
import { Database, type DatabaseRole, readVitalSigns } from "@weave-outbox/store";
import { exitStatus } from "../failure.ts";
import { checkLogin, checkMigrations, type DaemonRole } from "./database-checks.ts";
import { checkBacklog, checkDispatchers } from "./delivery-checks.ts";
import { type Finding, fail, hasFailure, ok, warn } from "./finding.ts";
import { checkNeighbours } from "./neighbour-checks.ts";
import { checkHandles, checkMasterKeys } from "./secret-checks.ts";
import { checkSignIn } from "./sign-in-checks.ts";

export async function runDoctor({ output }: { output: string }): Promise<void> {
  const findings = await examine();
  const healthy = !hasFailure(findings);
  console.log(output === "json" ? JSON.stringify({ healthy, findings }) : findings.map(describe).join("\n"));
  if (!healthy) process.exitCode = findings[0]?.status === "fail" ? exitStatus.usage : exitStatus.refused;
}

function describe({ status, check, detail, remedy }: Finding): string {
  const line = `${status.padEnd(6)}${check.padEnd(16)}${visibleText(detail)}`;
  return remedy ? `${line}\n${"".padEnd(22)}${visibleText(remedy)}` : line;
}

async function examine(): Promise<Finding[]> {
  let settings: Settings;
  try {
    settings = loadSettings(process.env);
  } catch (error) {
    if (!(error instanceof SettingError)) throw error;
    return error.message
      .split("\n")
      .map((fault) => fail("settings", fault, "docs/settings.md lists every setting."));
  }
  const opened: Database[] = [];
  const open = (url: string, role: DatabaseRole): Database => {
    const db = new Database({ url, role, poolSize: 1 });
    opened.push(db);
    return db;
  };
  try {
    return [
      ok("settings", "All are valid"),
      ...(await examineDatabase(settings, open)),
      ...(await checkSignIn(settings.oidc)),
    ];
  } finally {
    await Promise.all(opened.map((db) => db.close()));
  }
}

/** Stops at a failure that would only make the later checks fail too. */
async function examineDatabase(
  settings: Settings,
  open: (url: string, role: DatabaseRole) => Database,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  const as: Partial<Record<DaemonRole, Database>> = {};
  for (const [variable, url, wanted] of loginsOf(settings)) {
    const login = await checkLogin(open(url, "owner"), { variable, url }, wanted);
    findings.push(...login.findings);
    for (const role of login.held) as[role] = open(url, role);
  }
  const db = as.dispatcher ?? as.api;
  if (!db || hasFailure(findings)) return findings;

  findings.push(await checkMigrations(db));
  if (hasFailure(findings)) return findings;

  findings.push(...(await checkNeighbours(db)));
  if (as.dispatcher)
    findings.push(...(await checkHandles(db, settings)), ...(await checkMasterKeys(db, settings)));
  else
    findings.push(
      warn(
        "secret handles",
        "Secret handles and master keys were not checked",
        "Run this with a dispatcher's settings.",
      ),
    );

  const signs = await readVitalSigns(db);
  return [...findings, checkDispatchers(signs), ...checkBacklog(signs)];
}

function loginsOf({
  databaseUrl,
  schedulerDatabaseUrl,
}: Settings): [variable: string, url: string, wanted: DaemonRole[]][] {
  const scheduler = "WEAVE_SCHEDULER_DATABASE_URL";
  if (schedulerDatabaseUrl === undefined || schedulerDatabaseUrl === databaseUrl) {
    return [[schedulerDatabaseUrl ? scheduler : "WEAVE_DATABASE_URL", databaseUrl, ["api", "dispatcher"]]];
  }
  return [
    ["WEAVE_DATABASE_URL", databaseUrl, ["api"]],
    [scheduler, schedulerDatabaseUrl, ["dispatcher"]],
  ];
}
