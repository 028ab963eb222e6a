import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  fsyncSync,
  openSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { UsageError } from "../failure.ts";
import { parseVariables, readEnvBytes, type Variables } from "./read.ts";

// After a line that it cannot read, Node 20's --env-file loses everything up to the next equals sign.
const heading = "# == Added by weave init ==";

/** Throws unless variables can be added to the file, so that a caller can find out before it makes them. */
export function requireWritable(path: string): void {
  const another = "or choose another file with --env-path.";
  if (existsSync(path) && !statSync(path).isFile())
    throw new UsageError(`${path} is not a file. Move it, ${another}`);
  try {
    accessSync(existsSync(path) ? path : dirname(path), constants.W_OK);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new UsageError(
      `Cannot write ${path} (${code}). Make its folder, and let this user write there, ${another}`,
    );
  }
  if (readEnvBytes(path)?.includes(0))
    throw new UsageError(`${path} seems to be saved as UTF-16. Save it as UTF-8, ${another}`);
}

/** Adds the variables at the end. A line that set one of them becomes a comment, so nothing is lost. */
export function writeVariables(path: string, variables: Variables): void {
  if (Object.keys(variables).length === 0) return;
  const bytes = withVariables(path, readEnvBytes(path), variables);
  // In place, which keeps the file's owner, mode and links, and leaves no copy behind after a kill. The text
  // only ever grows, so the file is never cut short first.
  const file = openSync(path, constants.O_WRONLY | constants.O_CREAT, 0o600);
  try {
    writeFileSync(file, bytes);
    fsyncSync(file);
  } finally {
    closeSync(file);
  }
}

function withVariables(path: string, before: Buffer | undefined, variables: Variables): Buffer {
  // As Latin-1, so that every byte is written back as it was.
  const text = before?.toString("latin1") ?? "";
  const names = Object.keys(variables).join("|");
  const setsOne = new RegExp(`(?<=^|^\xef\xbb\xbf)(?=[ \\t]*(export +)?(${names})[ \\t]*=)`, "gm");
  const lines = Object.entries(variables).map(([name, value]) => `${name}=${quoted(value)}`);
  const gap = text === "" ? [] : text.endsWith("\n") ? [""] : ["", ""];
  const added = [...gap, heading, ...lines, ""].join(text.includes("\r\n") ? "\r\n" : "\n");
  const after = Buffer.concat([Buffer.from(text.replace(setsOne, "# "), "latin1"), Buffer.from(added)]);

  const readBack = parseVariables(after);
  if (Object.entries(variables).some(([name, value]) => readBack[name] !== value)) {
    throw new UsageError(
      `Lines added to ${path} would be misread. Look there for a quote that is not closed, and run weave init again.`,
    );
  }
  return after;
}

/** Bare where it can be, since `docker run --env-file` keeps quotes. Otherwise as a shell also reads it. */
function quoted(value: string): string {
  if (/^[\w%+,./:=?@-]*$/.test(value)) return value;
  return value.includes("'") ? `"${value}"` : `'${value}'`;
}
