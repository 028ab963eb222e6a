import { mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { afterAll, expect, test } from "vitest";
import { readEnvSecret, readFileSecret, UnusableSecretError } from "./providers.ts";

const secret = "0123456789abcdef._~+/-==";
const folder = mkdtempSync(path.join(tmpdir(), "weave-secrets-"));
const root = path.join(folder, "root");
mkdirSync(root);
afterAll(() => rmSync(folder, { recursive: true }));

function write(locator, text = secret) {
  const file = path.join(root, locator);
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, text);
  return file;
}

test("a variable gives its value and no version", () => {
  expect(readEnvSecret({ KEY: `${secret}\n` }, "KEY")).toEqual({ value: secret, version: null });
  expect(() => readEnvSecret({}, "KEY")).toThrow("KEY is not set");
});

test.each([
  ["nothing else", secret],
  ["a newline", `${secret}\n`],
  ["CRLF and a blank line", `${secret}\r\n\r\n`],
  ["a byte-order mark", `\ufeff${secret}\r\n`],
])("a file with %s gives the same value", async (_, text) => {
  write("key", text);
  expect((await readFileSecret(root, "key")).value).toBe(secret);
});

test.each([
  ["short", "hunter2"],
  ["long", "hunter2".repeat(2_000)],
  ["two lines", `hunter2-hunter2-hunter2\n${secret}`],
  ["outside the alphabet", "hunter2-hunter2-hunter2!"],
])("a value that is %s is refused without being shown", async (_, text) => {
  write("bad", text);
  const error = await readFileSecret(root, "bad").catch((error) => error);
  expect(error).toBeInstanceOf(UnusableSecretError);
  expect(error.message).toMatch(/^bad must hold 16 to/);
  expect(error.message).not.toContain("hunter2");
});

test("links inside the root are followed, and a swap as Kubernetes makes it is a new version", async () => {
  write("mount/..first/key");
  write("mount/..second/key");
  const inMount = (name) => path.join(root, "mount", name);
  symlinkSync("..first", inMount("..data"));
  symlinkSync("..data/key", inMount("key"));
  const before = await readFileSecret(root, "mount/key");
  expect(await readFileSecret(root, "mount/key")).toEqual(before);

  symlinkSync("..second", inMount("..next"));
  renameSync(inMount("..next"), inMount("..data"));
  const after = await readFileSecret(root, "mount/key");
  expect(after.value).toBe(before.value);
  expect(after.version).not.toBe(before.version);
});

test("the root may itself be a link", async () => {
  write("plain");
  symlinkSync(root, path.join(folder, "link"));
  expect((await readFileSecret(path.join(folder, "link"), "plain")).value).toBe(secret);
});

test("nothing outside the root is read, even in a folder whose name starts alike", async () => {
  const outside = write("../root-other/key");
  symlinkSync(outside, path.join(root, "escape"));
  for (const locator of ["escape", "../root-other/key", outside]) {
    await expect(readFileSecret(root, locator)).rejects.toThrow("leads outside WEAVE_SECRET_ROOT");
  }
});

test("a missing file and a folder are named with their cause", async () => {
  write("folder/key");
  await expect(readFileSecret(root, "absent")).rejects.toThrow("absent cannot be read (ENOENT)");
  await expect(readFileSecret(root, "folder")).rejects.toThrow("folder cannot be read (EISDIR)");
});
