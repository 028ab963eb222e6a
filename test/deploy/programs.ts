import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { eventually } from "../harness/index.ts";

const debianPackages = {
  curl: "curl",
  "docker-compose": "docker-compose",
  kubectl: "kubernetes-client",
  microsocks: "microsocks",
  nginx: "nginx",
  pgbouncer: "pgbouncer",
  prlimit: "util-linux",
  prometheus: "prometheus",
  promtool: "prometheus",
  tinyproxy: "tinyproxy",
};

export const run = promisify(execFile);

export const inRepository = (file) => fileURLToPath(new URL(`../../${file}`, import.meta.url));

/** The path of a program. Without it the test is skipped, except in CI, where it fails. */
export function requireProgram({ skip }, name) {
  const folders = [...process.env.PATH.split(path.delimiter), "/usr/sbin"];
  const found = folders.map((folder) => path.join(folder, name)).find(existsSync);
  if (found) return found;
  const remedy = `${name} is missing: sudo apt-get install --no-install-recommends ${debianPackages[name]}`;
  if (process.env.CI === "true") throw new Error(remedy);
  // The default reporter does not show why a test was skipped.
  process.stderr.write(`Skipped a test, because ${remedy}\n`);
  skip(remedy);
}

/** A folder that lasts as long as the test. Servers that give up root can enter it. */
export function testFolder() {
  const folder = mkdtempSync(path.join(tmpdir(), "weave-deploy-"));
  chmodSync(folder, 0o755);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Runs a server until the test ends, and waits for it to accept connections on `port`. */
export async function startServer(program, args, port, options = {}) {
  const child = spawn(program, args, options);
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      output += text;
    });
  }
  const exited = once(child, "close").then(([status]) => status);
  const stop = () => {
    child.kill("SIGTERM");
    return exited;
  };
  onTestFinished(stop);
  await eventually(async () => child.exitCode !== null || (await accepts(port)), { timeoutMs: 40_000 });
  if (child.exitCode !== null) throw new Error(`${program} exited:\n${output}`);
  return { stop, output: () => output };
}

async function accepts(port) {
  const socket = connect(port, "127.0.0.1");
  await once(socket, "connect");
  socket.destroy();
  return true;
}
