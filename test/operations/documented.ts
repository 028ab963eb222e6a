// The code blocks of docs/operations.md, each found by how it starts.
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { weaveBin } from "../harness/index.ts";
import { withClientPrograms } from "../harness/server.ts";

const page = await readFile(new URL("../../docs/operations.md", import.meta.url), "utf8");
const blocks = [...page.matchAll(/```(?:sh|sql)\n(.*?)```/gs)].map(([, text]) => text);
const documented = (start) => blocks.find((text) => text.startsWith(start));

export const statements = (start) => documented(start).trim().split("\n");

export function runDocumented(start, cwd, WEAVE_DATABASE_URL) {
  const script = `weave() { "${process.execPath}" "${weaveBin}" "$@"; }\n${documented(start)}`;
  return promisify(execFile)("sh", ["-ec", script], { cwd, env: withClientPrograms({ WEAVE_DATABASE_URL }) });
}
