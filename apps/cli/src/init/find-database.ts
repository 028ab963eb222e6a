import { settingsSchema } from "@weave-outbox/runtime";
import { ConnectionError, siteAt } from "@weave-outbox/store";
import {
  defaultEnvFile,
  parseVariables,
  readEnvBytes,
  type Variables,
  withValues,
} from "../env-file/read.ts";
import { UsageError } from "../failure.ts";
import type { Access, InitFlags } from "./setup.ts";

/** Connects, or says what is wrong with the URL in `source`. No message repeats the URL. */
export async function tryAccess(source: string, url: string): Promise<Access | string> {
  const fault = settingsSchema.shape.WEAVE_DATABASE_URL.safeParse(url).error?.issues[0];
  if (fault) return `${source} ${fault.message}.`;
  try {
    return { url, site: await siteAt(url) };
  } catch (error) {
    if (error instanceof ConnectionError)
      return `Cannot connect with ${source}: ${error.reason}. ${error.remedy}`;
    throw error;
  }
}

/** The login that installs, and the application's own, or else the reason why that one is unknown. */
export async function findDatabase(
  flags: InitFlags,
  path: string,
  file: Variables,
): Promise<{ admin: Access; application: Access | string }> {
  const url =
    withValues(process.env).DATABASE_URL ??
    file.DATABASE_URL ??
    parseVariables(readEnvBytes(defaultEnvFile)).DATABASE_URL;
  const application = url === undefined ? undefined : await tryAccess("DATABASE_URL", url);
  const admin = await chooseAdmin(flags, file, application);
  if (admin === undefined) {
    throw new UsageError(
      `No database was given. Set DATABASE_URL in the environment or in ${path}, or pass --database-url postgres://user:password@host:5432/database`,
    );
  }
  if (typeof admin === "string") throw new UsageError(admin);
  const isElsewhere = typeof application === "object" && application.site.identity !== admin.site.identity;
  if (isElsewhere) return { admin, application: "DATABASE_URL leads to another database." };
  return { admin, application: application ?? "DATABASE_URL is not set." };
}

async function chooseAdmin(
  { databaseUrl }: InitFlags,
  file: Variables,
  application: Access | string | undefined,
): Promise<Access | string | undefined> {
  if (databaseUrl !== undefined) return tryAccess("--database-url", databaseUrl.trim());
  if (typeof application === "string" || application?.site.canCreateRoles) return application;
  // After an administrator's run, the owner's login that it wrote is enough to repeat it.
  const ownerUrl = file.WEAVE_OWNER_DATABASE_URL;
  return ownerUrl ? tryAccess("WEAVE_OWNER_DATABASE_URL", ownerUrl) : application;
}
