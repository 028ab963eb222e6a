import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { curlCommand } from "./curl.ts";

const special = ["'", "\\", '"', "%s", "%", "$(: >x)", "`: >x`", "; : >x;", "!!", "-", "@", "7", " ", "\\n"];
const unprintable = ["\n", "\r", "\t", "\x1b[201~", "\x7f", "\x9b", "\u202e", "’", "é", "😀"];
const textOf = (pieces) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 12 });
const requests = fc.sample(
  fc.record({
    url: textOf(special),
    headers: fc.array(fc.record({ name: textOf(special), value: textOf(special) }), { maxLength: 2 }),
    body: textOf([...special, ...unprintable]),
  }),
  { seed: 1, numRuns: 60 },
);
requests.push({ url: "https://a.test/", headers: [], body: `"${"é'".repeat(100_000)}"` });

test.each(["sh", "bash"])("%s gives curl exactly the request, and runs nothing in it", async (shell) => {
  const folder = mkdtempSync(join(tmpdir(), "weave-curl-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const commands = requests.map((request) => curlCommand(request));
  expect(commands.join("")).toMatch(/^[ -~\n]+$/);
  const recorder = `curl() { printf '%s\\0' "$@"; cat; printf '\\0\\0'; }`;
  writeFileSync(join(folder, "pasted"), ["exec >seen", recorder, ...commands].join("\n"));

  await promisify(execFile)(shell, ["pasted"], { cwd: folder });

  const expected = requests.map(({ url, headers, body }) => [
    ...["--include", "--globoff", "--path-as-is", "--url", url],
    ...headers.flatMap(({ name, value }) => ["--header", `${name}: ${value}`]),
    ...["--data-binary", "@-", body, "\0"],
  ]);
  expect(readFileSync(join(folder, "seen"), "utf8")).toBe(expected.map((words) => words.join("\0")).join(""));
  expect(readdirSync(folder).sort()).toEqual(["pasted", "seen"]);
});
