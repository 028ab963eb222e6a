import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { onTestFinished } from "vitest";
import { eventually } from "../harness/index.ts";

/** A folder outside the checkout, which PostgreSQL's user can enter when the tests run as root. */
export function scratchFolder() {
  const folder = mkdtempSync(path.join(tmpdir(), "weave-user-"));
  chmodSync(folder, 0o755);
  return folder;
}

/** The environment of a new user's terminal, with profiles kept in the folder. */
export function shellIn(cwd, env = {}) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => name === "WEAVE_POSTGRES_BIN" || !/^(WEAVE_|npm_)/.test(name),
  );
  return { cwd, env: { ...Object.fromEntries(inherited), XDG_CONFIG_HOME: cwd, ...env } };
}

/** Runs `<command> dev` in a process group of its own, as a terminal would, until it is ready. */
export async function startDev([program, ...args], shell, flags = []) {
  const child = spawn(program, [...args, "dev", "--port", "0", ...flags], {
    ...shell,
    env: { WEAVE_METRICS_PORT: "0", ...shell.env },
    detached: true,
  });
  let output = "";
  let running = true;
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      output += text;
    });
  }
  const closed = once(child, "close").then(([status]) => {
    running = false;
    return status;
  });
  const interrupt = () => running && process.kill(-child.pid, "SIGINT");
  onTestFinished(async () => {
    interrupt();
    await closed;
  });
  await eventually(() => !running || output.includes("Ready."), { timeoutMs: 90_000 });
  if (!running) throw new Error(`weave dev exited:\n${output}`);
  return {
    child,
    closed,
    url: /^API +([^,]+)/m.exec(output)[1],
    interrupt,
    output: () => output,
    /** The suggested command that holds these words. */
    suggested: (words) => output.split("\n").find((line) => line.includes(words)),
  };
}
