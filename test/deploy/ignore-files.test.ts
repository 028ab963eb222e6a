import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import dockerignore from "@balena/dockerignore";
import { expect, onTestFinished, test } from "vitest";

const root = fileURLToPath(new URL("../..", import.meta.url));
const read = (name) => readFileSync(join(root, name), "utf8");
const docker = dockerignore({ ignorecase: false }).add(read(".dockerignore"));

const secrets = [
  ".env",
  ".env.production",
  "weave.env",
  "examples/shop/.env",
  "master-key",
  "database-url",
  "weave.dump",
  "backups/weave.dump",
  ".weave/master-key",
  "deploy/compose/secrets/master-key",
];

test("Docker is sent no key, env file or dump", () => {
  expect(docker.filter([...secrets, "client.key", "certs/ca.pem", "apps/api/master-key"])).toEqual([]);
  // A file beside the Dockerfile would be used in place of this one.
  expect(existsSync(join(root, "deploy/Dockerfile.dockerignore"))).toBe(false);
});

test("Docker is sent the source, including files that are named after secrets", () => {
  const source = [
    "package-lock.json",
    "scripts/install.mjs",
    "migrations/0016_baseline.sql",
    "apps/cli/src/env-file/read.ts",
    "apps/cli/src/init/master-key.ts",
  ];
  expect(docker.filter(source)).toEqual(source);
});

test("git commits no key, env file or dump", () => {
  // In a repository of its own, since this copy may not be one.
  const cwd = mkdtempSync(join(tmpdir(), "weave-ignore-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  execFileSync("git", ["init", "--quiet"], { cwd });
  writeFileSync(join(cwd, ".gitignore"), read(".gitignore"));
  const paths = secrets.filter((path) => !path.startsWith("deploy/"));
  const ignored = execFileSync("git", ["check-ignore", ...paths], { cwd, encoding: "utf8" });
  expect(ignored.trim().split("\n")).toEqual(paths);
});
