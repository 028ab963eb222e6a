import { idSchema } from "@weave-outbox/core";
import { authenticate, bootstrap, Database, type ScopeNames } from "@weave-outbox/store";
import type { Variables } from "../env-file/read.ts";
import { UsageError } from "../failure.ts";
import { readScopeFlag } from "../processes/database.ts";
import type { InitFlags, Setup } from "./setup.ts";

/** The scope that the flag names, or else the one that an earlier run wrote. */
export function chooseScope(flags: InitFlags, path: string, file: Variables): ScopeNames {
  if (flags.scope !== undefined) return readScopeFlag(flags.scope);
  const names = [file.WEAVE_TENANT_ID, file.WEAVE_PROJECT_ID, file.WEAVE_ENVIRONMENT_ID];
  if (names.some((name) => idSchema.safeParse(name).success)) {
    throw new UsageError(`${path} gives its scope by ids. Pass its names, such as --scope acme/shop/live.`);
  }
  return readScopeFlag(names.map((name) => name ?? "default").join("/"));
}

export function chooseBaseUrl({ baseUrl }: InitFlags, file: Variables): string {
  if (baseUrl === undefined) return file.WEAVE_BASE_URL ?? `http://127.0.0.1:${file.WEAVE_PORT ?? 8080}`;
  if (/^https?:$/.test(URL.parse(baseUrl)?.protocol ?? "")) return baseUrl.trim();
  throw new UsageError("--base-url must be a URL such as http://localhost:3000/webhooks");
}

/** Gives the env file what the commands that call the API need. A token that still works is kept. */
export async function prepareApiAccess(setup: Setup, names: ScopeNames, baseUrl: string): Promise<void> {
  const { path, file, admin, additions, done, notes } = setup;
  const kept = file.WEAVE_ACCESS_TOKEN;
  const works = kept !== undefined && (await hasGrantsIn(admin.url, kept, names.tenant));
  const wanted = {
    WEAVE_BASE_URL: baseUrl,
    WEAVE_ACCESS_TOKEN: works ? kept : (await bootstrap(admin.url, names)).token,
    WEAVE_TENANT_ID: names.tenant,
    WEAVE_PROJECT_ID: names.project,
    WEAVE_ENVIRONMENT_ID: names.environment,
  };
  for (const [name, value] of Object.entries(wanted)) if (file[name] !== value) additions[name] = value;
  done.push(["API token", works ? "kept" : "created, with every role"]);
  if (kept && !works)
    notes.push(`The token in ${path} did not work for this tenant. Its line is now a comment.`);
}

async function hasGrantsIn(url: string, token: string, tenant: string): Promise<boolean> {
  const db = new Database({ url, role: "owner", poolSize: 1 });
  const [caller] = await authenticate(db, [{ token, tenant }]).finally(() => db.close());
  return caller?.grants.some(({ tenantId }) => tenantId === caller.scope.tenantId) ?? false;
}
