import { refuseUnknownOptions, settingsFromOptions } from "@weave-outbox/runtime";
import { install } from "@weave-outbox/store";
import { scopeNamed } from "./scope.ts";

export interface MigrateOptions {
  /** The URL of the login that owns schema `weave`, or is to own it. */
  databaseUrl?: string | undefined;
  databaseUrlFile?: string | undefined;
  /** The `tenant/project/environment` to make if it is missing. The default is `default/default/default`. */
  scope?: string | undefined;
}

/** Installs or upgrades the schema, and makes the scope. Safe to repeat, and to run in several processes at once. */
export async function migrate(options: MigrateOptions = {}): Promise<{ applied: string[] }> {
  refuseUnknownOptions(options, ["databaseUrl", "databaseUrlFile", "scope"]);
  const { databaseUrl } = settingsFromOptions(options, ["scope"]);
  const { applied } = await install(databaseUrl, scopeNamed(options.scope));
  return { applied };
}
