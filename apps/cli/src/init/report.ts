import { spawnSync } from "node:child_process";
import { realpathSync, statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { visibleText } from "@weave-outbox/core/visible-text";
import { databaseVariables, overruling } from "../env-file/load.ts";
import { defaultEnvFile, namedEnvFile } from "../env-file/read.ts";
import type { Setup } from "./setup.ts";

export function printReport(
  { path, admin, additions, done, notes }: Setup,
  scope: string,
  baseUrl: string,
): void {
  const added = Object.keys(additions).length;
  const rows = [...done, ["Settings", added > 0 ? `${added} added to ${path}` : `${path} needed no change`]];
  const lines = [
    `Weave is ready in database ${admin.site.database}.`,
    "",
    ...rows.map(([subject = "", outcome]) => `  ${subject.padEnd(15)}${outcome}`),
    ...[...exposure(path), ...reachability(path), ...notes].flatMap((note) => ["", note]),
    "",
    ...nextSteps(path, scope, baseUrl),
  ];
  console.log(lines.map(visibleText).join("\n"));
}

function nextSteps(path: string, scope: string, baseUrl: string): string[] {
  const givenPath = URL.parse(baseUrl)?.pathname.replace(/\/$/, "");
  const basePath = JSON.stringify(givenPath || "/webhooks");
  const inApplication = [
    `Next, start Weave. In a Node application that loads ${path}:`,
    "",
    '  import { startWeave } from "weave-outbox/server";',
    "  const weave = await startWeave({",
    "    databaseUrl: process.env.WEAVE_DATABASE_URL,",
    "    masterKey: process.env.WEAVE_MASTER_KEY,",
    `    basePath: ${basePath},`,
    ...(scope === "default/default/default" ? [] : [`    scope: ${JSON.stringify(scope)},`]),
    "  });",
    `  app.use(${basePath}, weave.handler); // in Express`,
  ];
  // A URL with a path is an application's: weave serve would not be found there.
  if (givenPath) return inApplication;
  return [
    ...inApplication,
    "",
    "For weave commands to find it there, run weave init again with its address, such as",
    "--base-url http://localhost:3000/webhooks",
    "",
    "Or, for an application in any language, start Weave as a process of its own:",
    "",
    "  npx weave serve",
  ];
}

/** The ways in which the file's secrets could reach someone else. */
function exposure(path: string): string[] {
  const real = realpathSync(path);
  const git = (...args: string[]): number | null =>
    spawnSync("git", [...args, "--", basename(real)], { cwd: dirname(real), stdio: "ignore" }).status;
  const notes: string[] = [];
  // Outside a repository the status is 128, and without git there is none.
  if (git("check-ignore", "--quiet") === 1) {
    const untrack = git("ls-files", "--error-unmatch") === 0 ? `, and run git rm --cached ${path}` : "";
    notes.push(`Warning: git would commit ${path}, which holds secrets. Add it to .gitignore${untrack}.`);
  }
  if (process.platform !== "win32" && (statSync(real).mode & 0o044) !== 0) {
    notes.push(`Warning: other users of this machine can read ${path}. To stop that, run chmod 600 ${path}.`);
  }
  return notes;
}

/** Why the next command would not read the file. */
function reachability(path: string): string[] {
  if (resolve(path) !== resolve(namedEnvFile() ?? defaultEnvFile)) {
    return [`For other weave commands to read this file, set WEAVE_ENV_FILE to ${path}.`];
  }
  const variable = overruling(databaseVariables, {});
  return variable
    ? [`${variable} is set in your environment. Unset it, for weave commands to read ${path}.`]
    : [];
}
