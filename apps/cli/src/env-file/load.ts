// A file describes one installation. When a command is pointed at another, none of the file applies, so one
// installation's token, key or owner is never used with another's address.
import type { Command } from "commander";
import { UsageError } from "../failure.ts";
import {
  defaultEnvFile,
  namedEnvFile,
  parseVariables,
  readEnvBytes,
  type Variables,
  withValues,
} from "./read.ts";

export const databaseVariables = [
  "WEAVE_DATABASE_URL",
  "WEAVE_SCHEDULER_DATABASE_URL",
  "WEAVE_OWNER_DATABASE_URL",
].flatMap((name) => [name, `${name}_FILE`]);

const platformVariables = ["WEAVE_BASE_URL", "WEAVE_ACCESS_TOKEN", "WEAVE_PROFILE"];

/** For the commands that connect to the database. */
export function loadEnvFileForDatabase(): void {
  const file = readUnlessOverruled(databaseVariables);
  if (file) adopt(file);
}

/** For the commands that call the API. `weave auth` is about profiles, so it has no use for the file. */
export function loadEnvFileForApi(command: Command): void {
  const callsApi =
    command.options.some(({ long }) => long === "--profile") && command.parent?.name() !== "auth";
  const { profile, baseUrl } = command.opts();
  if (!callsApi || profile !== undefined || baseUrl !== undefined) return;
  const file = readUnlessOverruled(platformVariables);
  if (file?.WEAVE_BASE_URL) adopt(file);
}

/** The first of these variables to which the environment gives another value than the file does. */
export function overruling(names: string[], file: Variables): string | undefined {
  const given = withValues(process.env);
  return names.find((name) => name in given && given[name] !== file[name]);
}

function readUnlessOverruled(names: string[]): Variables | undefined {
  const named = namedEnvFile();
  if (!named) {
    return overruling(names, {}) ? undefined : parseVariables(readEnvBytes(defaultEnvFile));
  }
  const bytes = readEnvBytes(named);
  if (!bytes) throw new UsageError(`WEAVE_ENV_FILE: there is no file ${named}.`);
  const file = parseVariables(bytes);
  const other = overruling(names, file);
  if (other)
    throw new UsageError(`${other} is set, and differs from ${named}. Unset either it or WEAVE_ENV_FILE.`);
  return file;
}

/** The application's own variables, such as NODE_OPTIONS, are not Weave's business. */
function adopt(file: Variables): void {
  const settingOf = (name: string): string => name.replace(/_FILE$/, "");
  const given = new Set(Object.keys(withValues(process.env)).map(settingOf));
  for (const [name, value] of Object.entries(file)) {
    if (name.startsWith("WEAVE_") && !given.has(settingOf(name))) process.env[name] = value;
  }
}
