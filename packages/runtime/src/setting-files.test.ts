import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { afterAll, expect, test } from "vitest";
import { loadSettings } from "./settings.ts";

const url = "postgres://weave:hunter2@db/weave";
const folder = mkdtempSync(path.join(tmpdir(), "weave-settings-"));
afterAll(() => rmSync(folder, { recursive: true }));

function fileOf(name, text) {
  writeFileSync(path.join(folder, name), text);
  return path.join(folder, name);
}

test("a file gives what the variable would, whatever its byte-order mark and line endings", () => {
  const keys = [1, 2].map((byte) => Buffer.alloc(32, byte).toString("base64"));
  const files = {
    WEAVE_DATABASE_URL_FILE: fileOf("url", `\uFEFF${url}\r\n\r\n`),
    WEAVE_SCHEDULER_DATABASE_URL_FILE: fileOf("scheduler-url", `${url}2`),
    WEAVE_MASTER_KEY_FILE: fileOf("keys", `${keys.join(",\n")}\n`),
  };
  expect(loadSettings(files)).toEqual(
    loadSettings({
      WEAVE_DATABASE_URL: url,
      WEAVE_SCHEDULER_DATABASE_URL: `${url}2`,
      WEAVE_MASTER_KEY: keys.join(),
    }),
  );
});

test.for([
  [{ WEAVE_DATABASE_URL_FILE: url }, /^WEAVE_DATABASE_URL_FILE: must be the path of a file .*ENOENT\)$/],
  [{ WEAVE_DATABASE_URL_FILE: fileOf("empty", "\n") }, "WEAVE_DATABASE_URL_FILE: the file is empty"],
  [{ WEAVE_DATABASE_URL_FILE: fileOf("both", url), WEAVE_DATABASE_URL: url }, "not both"],
])("a bad file is refused without repeating the secret: %#", ([env, message]) => {
  expect(() => loadSettings(env)).toThrow(message);
  expect(() => loadSettings(env)).not.toThrow("hunter2");
});
