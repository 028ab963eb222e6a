import {
  aloneInDatabase,
  install,
  missingRoles,
  openSession,
  prepareOwner,
  readSite,
} from "@weave-outbox/store";
import { defaultEnvFile, namedEnvFile, parseVariables, readEnvBytes } from "../env-file/read.ts";
import { requireWritable, writeVariables } from "../env-file/write.ts";
import { UsageError } from "../failure.ts";
import { notesOnNeighbours } from "../processes/database.ts";
import { chooseBaseUrl, chooseScope, prepareApiAccess } from "./api-access.ts";
import { findDatabase } from "./find-database.ts";
import { allowEmitting, checkKeptUrls, prepareLogins } from "./logins.ts";
import { chooseMasterKey } from "./master-key.ts";
import { printReport } from "./report.ts";
import type { InitFlags, Setup } from "./setup.ts";

export async function runInit(flags: InitFlags): Promise<void> {
  const path = flags.envPath ?? namedEnvFile() ?? defaultEnvFile;
  requireWritable(path);
  const { admin, application } = await findDatabase(flags, path, parseVariables(readEnvBytes(path)));
  const onWait = (): void => console.log("Waiting for another weave init to finish.");

  await aloneInDatabase(admin.url, onWait, async () => {
    const client = await openSession(admin.url);
    const setup: Setup = {
      path,
      // Read again, since the run that this one waited for may have written it.
      file: parseVariables(readEnvBytes(path)),
      admin,
      client,
      application: typeof application === "string" ? undefined : application,
      additions: {},
      done: [],
      notes: [],
    };
    if (typeof application === "string" && flags.appLogin === undefined) {
      setup.notes.push(
        `No application's login was allowed to emit. ${application} To allow one, run weave init again with --app-login.`,
      );
    }
    await prepare(setup, flags).finally(() => client.end());
  });
}

/** Every part adds only what is missing, and the file is written once, at the end. So a kill anywhere is safe. */
async function prepare(setup: Setup, flags: InitFlags): Promise<void> {
  const { path, file, admin, client, done, notes } = setup;
  const names = chooseScope(flags, path, file);
  const scope = `${names.tenant}/${names.project}/${names.environment}`;
  const baseUrl = chooseBaseUrl(flags, file);
  const emitter = flags.appLogin ?? setup.application?.site.login;
  if (emitter !== undefined && (await missingRoles(client, [emitter])).length > 0) {
    throw new UsageError(`--app-login: there is no login named "${emitter}". Create it first.`);
  }
  await checkKeptUrls(setup);
  admin.site = await prepareOwner(client);
  await chooseMasterKey(setup);

  const { isInstalled } = admin.site;
  // A new installation is quick, but an upgrade can take minutes.
  const { applied } = await install(admin.url, names, isInstalled ? { report: console.log } : {});
  admin.site = await readSite(client);
  const outcome = applied.length === 0 ? "up to date" : isInstalled ? "upgraded" : "created";
  done.unshift(["Schema", `weave, ${outcome}`], ["Scope", scope]);

  if (emitter !== undefined) await allowEmitting(setup, emitter);
  await prepareLogins(setup);
  await prepareApiAccess(setup, names, baseUrl);
  writeVariables(path, setup.additions);

  if (applied.length > 0 || Object.keys(setup.additions).length > 0)
    notes.push(...(await notesOnNeighbours(admin.url)));
  printReport(setup, scope, baseUrl);
}
