import { readFileSync } from "node:fs";
import { parse } from "dotenv";
import { UsageError } from "../failure.ts";

export type Variables = Record<string, string>;

export const defaultEnvFile = ".env";

/** The env file that the environment names, if it does. */
export function namedEnvFile(): string | undefined {
  return process.env.WEAVE_ENV_FILE?.trim() || undefined;
}

/** Returns undefined if there is no such file. A folder is none: `.env` is a common name for a Python one. */
export function readEnvBytes(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "EISDIR") return undefined;
    throw new UsageError(
      `Cannot read ${path} (${code}). Let this user read it, or set WEAVE_ENV_FILE to another file.`,
    );
  }
}

export function parseVariables(bytes: Buffer | undefined): Variables {
  // Node 20's own parser loses the variable after a line of spaces or an indented comment.
  return withValues(parse(new TextDecoder().decode(bytes)));
}

/** An empty variable is the same as none, as it is for every setting. */
export function withValues(variables: NodeJS.Dict<string>): Variables {
  return Object.fromEntries(
    Object.entries(variables).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])),
  );
}
