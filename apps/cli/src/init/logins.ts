// Each env file gets logins of its own, and no password is ever changed. A run from another folder, or after
// the file was lost, therefore locks out nothing that is running.
import { randomBytes } from "node:crypto";
import {
  ConnectionError,
  dropLogin,
  ensureLogin,
  grantRoles,
  loginsIn,
  missingRoles,
  rolesNotHeld,
  siteAt,
} from "@weave-outbox/store";
import { UsageError } from "../failure.ts";
import { tryAccess } from "./find-database.ts";
import { generatedLoginOf, isGeneratedName, withLogin } from "./login-url.ts";
import type { Setup } from "./setup.ts";

const variables = { service: "WEAVE_DATABASE_URL", migrator: "WEAVE_OWNER_DATABASE_URL" } as const;
type Purpose = keyof typeof variables;

// How pg_hba.conf, a missing CONNECT privilege and poolers turn a login away.
const refusals = /^(28|42501|08P01|XX000)/;

/** Throws if the env file has a URL that this run could not leave working. */
export async function checkKeptUrls({ path, file, admin, client }: Setup): Promise<void> {
  for (const variable of Object.values(variables)) {
    const url = file[variable];
    if (!url) continue;
    const access = await tryAccess(`${variable} in ${path}`, url);
    if (typeof access === "object") {
      if (access.site.identity === admin.site.identity) continue;
      throw new UsageError(
        `${variable} in ${path} leads to another database than the one to prepare. Give each database its own file, with --env-path.`,
      );
    }
    // A server that was made again has lost the login, which can be made again too.
    const login = generatedLoginOf(url);
    const isForThisDatabase = login && withLogin(admin.url, admin.site.database, login) === url;
    if (
      isForThisDatabase &&
      admin.site.canCreateRoles &&
      (await missingRoles(client, [login.name])).length > 0
    )
      continue;
    throw new UsageError(`${access}\nOr delete that line, and weave init will make a new login.`);
  }
}

export async function prepareLogins(setup: Setup): Promise<void> {
  const { admin, application, client, additions, done, notes } = setup;
  const { api, dispatcher, owner } = admin.site.roles;
  const earlier = (await loginsIn(client, [api, owner])).filter(isGeneratedName);

  const obstacle = await provideLogin(setup, "service", [api, dispatcher]);
  if (obstacle) {
    const shared = admin.site.canCreateRoles ? (application ?? admin) : admin;
    await grantRoles(client, [api, dispatcher], shared.site.login);
    additions.WEAVE_DATABASE_URL = shared.url;
    done.push(["Service login", `${shared.site.login}, shared`]);
    notes.push(
      `Weave has no login of its own, because ${obstacle}. It connects as ${shared.site.login} instead.`,
    );
  }
  // Joining any other owner would give a new login all of that role's powers.
  const canJoinOwner = admin.site.owner === owner;
  if (!canJoinOwner || (await provideLogin(setup, "migrator", [owner]))) await shareOwnerLogin(setup);

  const inUse = Object.values({ ...setup.file, ...additions }).map((value) => generatedLoginOf(value)?.name);
  const others = earlier.filter((name) => !inUse.includes(name));
  if (others.length > 0 && additions.WEAVE_DATABASE_URL) {
    notes.push(
      `The logins of an earlier run still work. Once nothing uses them, remove them with: drop role ${others.join(", ")};`,
    );
  }
}

/** Keeps the file's login or makes one. Returns the reason if it can do neither. */
async function provideLogin(setup: Setup, purpose: Purpose, roles: string[]): Promise<string | undefined> {
  const { file, admin, client, additions, done } = setup;
  const variable = variables[purpose];
  const subject = purpose === "service" ? "Service login" : "Owner login";
  if (hasUrl(setup, purpose)) {
    const kept = generatedLoginOf(file[variable] ?? "");
    if (kept) await ensureLogin(client, kept, roles);
    done.push([subject, kept ? `${kept.name}, kept` : "kept"]);
    return undefined;
  }
  if (!admin.site.canCreateRoles) return `${admin.site.login} may not create logins`;

  const name = `weave_${purpose}_${randomBytes(4).toString("hex")}`;
  const login = { name, password: randomBytes(24).toString("base64url") };
  const url = withLogin(admin.url, admin.site.database, login);
  try {
    await ensureLogin(client, login, roles);
    await siteAt(url);
  } catch (error) {
    await dropLogin(client, name);
    if (!(error instanceof ConnectionError && refusals.test(error.code ?? ""))) throw error;
    return `the server turned a new one away (${error.reason})`;
  }
  additions[variable] = url;
  done.push([subject, `${name}, created`]);
  return undefined;
}

/** An administrator's password goes in the file only if the application has it already. */
async function shareOwnerLogin(setup: Setup): Promise<void> {
  const { file, admin, application, additions, notes } = setup;
  const serviceUrl = additions.WEAVE_DATABASE_URL ?? file.WEAVE_DATABASE_URL;
  if (hasUrl(setup, "migrator") || (serviceUrl && (await siteAt(serviceUrl)).actsAsOwner)) return;
  if (application && (await siteAt(application.url)).actsAsOwner) {
    additions.WEAVE_OWNER_DATABASE_URL = application.url;
  } else {
    notes.push(
      `The file has no login for the schema's owner. To run weave migrate, set WEAVE_OWNER_DATABASE_URL to the URL of ${admin.site.login}.`,
    );
  }
}

function hasUrl({ file }: Setup, purpose: Purpose): boolean {
  return variables[purpose] in file || `${variables[purpose]}_FILE` in file;
}

export async function allowEmitting({ admin, client, done }: Setup, login: string): Promise<void> {
  const { owner, roles, canCreateRoles } = admin.site;
  const emitsAsOwner = owner !== null && (await rolesNotHeld(client, [owner], login)).length === 0;
  if (canCreateRoles || !emitsAsOwner) await grantRoles(client, [roles.emitter], login);
  done.push(["Emitting", `allowed for ${login}`]);
}
